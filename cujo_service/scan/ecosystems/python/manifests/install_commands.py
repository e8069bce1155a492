"""Turns the install commands of a noxfile into an environment like those of tox."""

import re
from collections.abc import Sequence

from packaging.utils import canonicalize_name

from cujo_service.scan.ecosystems.commands import Command, within
from cujo_service.scan.ecosystems.python import tasks
from cujo_service.scan.ecosystems.python.manifests.declared import Environment, Group, PipRequirement, declare, strings
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.manifests.requirements import requirement

_VALUED = re.compile(
    r"-[Uqv]*[rcifptCP]|--(requirement|constraint|group|extra|python|resolution|prerelease|target|prefix|(no|only)-binary"
    r"|(extra-)?index(-url)?|find-links|upgrade-strategy|config-settings|timeout|retries|progress-bar|cache-dir"
    r"|index-strategy|default-index|exclude-newer|(python-)?platform|python-version|(upgrade|reinstall)-package"
    r"|root-user-action|torch-backend|trusted-host|use-feature|link-mode|overrides?|(build-)?constraints?|src|root)"
)
# Cujo does their work itself.
_INSTALLERS = re.compile(r"pip|uv|poetry(-.*)?|pdm|pipenv|pipx|hatch|flit|[nt]ox(-.*)?|virtualenv|codecov|coveralls")
_LOCAL = re.compile(r"(\.[\w./-]*|[\w.-]+/[\w./-]*)(?:\[([\w, .-]*)\])?")


def environment_of(manifests: Manifests, commands: Sequence[Command], path: str) -> Environment:
    """Return what the commands of the file at `path` install, but for a file, extra or group that does not exist."""
    environment = Environment(Group("environment", path))
    for command in commands:
        inner = tasks.unwrapped(command)
        if "install" in inner.words and (inner.program.startswith("pip") or inner.words[:2] == ("uv", "pip")):
            _add_pip(environment, manifests, inner, path)
        if command.program in ("uv", "poetry", "pdm"):
            _add_manager(environment, manifests, command, path)
    environment.extras = _known(manifests, "extra", environment.extras)
    environment.dependency_groups = _known(manifests, "group", environment.dependency_groups)
    return environment


def _known(manifests: Manifests, kind: str, names: list[str]) -> list[str]:
    wanted = dict.fromkeys(canonicalize_name(each) for name in names for each in name.replace(",", " ").split())
    return [name for name in wanted if (kind, name) in manifests.named or (kind == "extra" and manifests.is_dynamic)]


def _add_pip(environment: Environment, manifests: Manifests, command: Command, source: str) -> None:
    environment.dependency_groups += command.values("--group")
    for name in command.values("-r", "-Ur", "-qr", "--requirement"):
        path = within(command.folder, name)
        if path in manifests.tree and not path.endswith(".toml"):
            environment.group.include(manifests.reader.file(path))
    words = command.words[command.words.index("install") + 1 :]
    for before, word in zip(("", *words), words, strict=False):
        if word.startswith("-") or word.endswith((".whl", ".tar.gz", ".zip")) or _VALUED.fullmatch(before):
            continue
        if not (local := _LOCAL.fullmatch(word)):
            _add_package(environment.group, declare(word, source, None))
        elif (folder := within(command.folder, local[1])) == manifests.folder:
            environment.extras.append(local[2] or "")
        elif Manifests(manifests.tree, folder).is_package:
            environment.group.requirements.append(requirement(word, command.folder, source, None, editable=True))


def _add_package(group: Group, declared: PipRequirement) -> None:
    """A later install replaces an earlier one. Only releases are taken, since an address may change under us."""
    if declared.problem or "@" in declared.text or _INSTALLERS.fullmatch(declared.name or ""):
        return
    if declared.text.lower() != declared.name:
        group.requirements = [each for each in group.requirements if each.name != declared.name]
    group.requirements.append(declared)


def _add_manager(environment: Environment, manifests: Manifests, command: Command, source: str) -> None:
    if not {"sync", "run", "install"}.intersection(command.words[1:2]):
        return
    environment.extras += command.values("--extra", "--extras", "-E", "-G")
    environment.dependency_groups += command.values("--group", "--only-group", "-G", "-dG")
    if "--all-extras" in command.words:
        environment.extras += [name for kind, name in manifests.named if kind == "extra"]
    if command.program == "poetry":
        environment.dependency_groups += command.values("--with", "--only")
    if command.program != "uv":
        return
    for text in command.values("--with"):
        _add_package(environment.group, declare(text, source, None))
    usual = manifests.pyproject.table("tool", "uv").get("default-groups", ["dev"])
    if {"--no-dev", "--no-default-groups", "--only-group"}.intersection(command.words):
        return
    if usual == "all" or "--all-groups" in command.words:
        usual = [name for (kind, name), group in manifests.named.items() if kind == "group" and group.requirements]
    environment.dependency_groups += [name for name in strings(usual) if name not in command.values("--no-group")]
