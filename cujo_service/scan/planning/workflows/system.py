"""What a workflow does to the runner itself, and how much of that a box can stand in for."""

import re
from dataclasses import dataclass, field, replace

from cujo_sandbox.tools.catalogue import DEBIAN_PACKAGES
from cujo_service.scan.ecosystems.commands import Command, within
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.planning.services import WantedServer, from_image

_SERVER = re.compile(
    r"(postgresql|mysql|mariadb|redis|valkey|mongo)(?:db)?(?:-server|-org|d)?(?:-(\d+))?(?:\.service)?"
)
# Every box has these.
_PRESENT = re.compile(r"build-essential|g(cc|\+\+)|make|git|curl|ca-certificates|(lib)?python3(-\w+)?")


@dataclass(frozen=True)
class Provided:
    services: list[WantedServer]  # those of before, with any that it adds
    needs: list[Need] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)  # all that it names


def provided_by(command: Command, path: str, services: list[WantedServer]) -> Provided | None:
    """For a command that installs system packages, or starts a server of the runner's; else None."""
    names = [word for word in command.words[1:] if not word.startswith("-")]
    if command.program in ("apt", "apt-get"):
        return _installed(names[1:] if names[:1] == ["install"] else [], path, services)
    if command.program in ("systemctl", "service") or "init.d" in "".join(command.words[:1]):
        starts = {"start", "restart"}.intersection(names)
        return Provided(_with_servers([command.program, *names] if starts else [], path, services))
    if command.program == "redis-server" and "--version" not in command.words:
        port = "".join(command.values("--port")[:1])
        return Provided([*services, *filter(None, [from_image("redis", path, ports=[f"{port}:6379"])])])
    if command.program == "cp" and names[-1:] and names[-1].endswith("/pg_hba.conf"):
        rules = within(command.folder, names[0])
        return Provided([replace(each, access_rules=rules) if each.tls else each for each in services])
    return None


def _installed(packages: list[str], path: str, services: list[WantedServer]) -> Provided:
    others = [name for name in packages if not _SERVER.fullmatch(name) and not _PRESENT.fullmatch(name)]
    return Provided(
        _with_servers(packages, path, services),
        [Need(DEBIAN_PACKAGES[name], "", path, is_preference=True) for name in others if name in DEBIAN_PACKAGES],
        [name for name in others if name not in DEBIAN_PACKAGES],
        packages,
    )


def _with_servers(names: list[str], path: str, services: list[WantedServer]) -> list[WantedServer]:
    found = list(services)
    for server in filter(None, map(_SERVER.fullmatch, names)):
        service = from_image(f"{server[1]}:{server[2] or ''}", path)
        if service and not any(each.ports[0] == service.ports[0] for each in found):
            # The runner's own MySQL has this login.
            root_password = "root" if service.tool == "mysql" else ""
            found.append(replace(service, tls=service.tool == "postgresql", root_password=root_password))
    return found
