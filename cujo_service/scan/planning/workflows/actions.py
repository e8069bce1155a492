"""What well-known actions and container images set up: a tool, or a server."""

import re
from dataclasses import dataclass, field, replace

from cujo_sandbox.tools.catalogue import TOOLS
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.commands import within
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.ecosystems.version_files import first_line
from cujo_service.scan.planning.services import PORTS, WantedServer, from_image
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.workflows.walk import ReadyStep

SERVERS = re.compile(r"postgres|mysql|mariadb|redis|valkey|mongo")
# The tests need nothing of these, or Cujo does the same in its own way.
_NEEDLESS = r"cache|upload-artifact|harden-runner|codecov|coveralls|mise-action|asdf-vm|lint|pre-commit|paths-filter"


@dataclass(frozen=True)
class SetUp:
    needs: list[Need] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)


def set_up_by(tree: Tree, step: ReadyStep, path: str) -> SetUp | None:
    """Return what the step asks for, if it uses an action that only installs a tool."""
    if not (uses := step.written.uses):
        return None
    known = (ecosystem.jobs.setup_actions.get(uses.name) for ecosystem in ECOSYSTEMS)
    if not (action := next(filter(None, known), None)):
        return _by_installer(step, path) if uses.name == "taiki-e/install-action" else None
    versions = step.inputs.get(action.version_input, "").split("\n")
    version = next(filter(None, map(str.strip, reversed(versions))), "")  # the last of several is the default
    if action.variable:
        number = re.match(r"\d+(\.\d+){0,2}", version)
        return SetUp(variables={action.variable: number[0]} if number else {})
    if not version and action.ref_is_version and re.fullmatch(r"\d+\.[\d.]+|stable", uses.ref):
        version = uses.ref
    file = within("", step.inputs.get(f"{action.version_input}-file", ""))
    # Manifests and version managers' files are read in any case.
    if not version and file and not file.endswith((".toml", ".json", ".mod", ".work", ".tool-versions")):
        return SetUp([Need(action.tool, first_line(tree.text(file) or ""), file, is_preference=True)])
    return SetUp([Need(action.tool, version, path, is_preference=True)])


def _by_installer(step: ReadyStep, path: str) -> SetUp | None:
    """This action installs the tools that its `tool` input names, or else the one that its ref names."""
    written = step.inputs.get("tool") or (step.written.uses.ref if step.written.uses else "")
    names = [name.partition("@")[0] for name in re.split(r"[\s,]+", written.strip())]
    tools = [next((tool for tool in TOOLS if name == tool or name in TOOLS[tool].packages), "") for name in names]
    return SetUp([Need(tool, "", path, is_preference=True) for tool in tools]) if all(tools) else None


def tool_in_image(image: str, path: str) -> Need | None:
    """Return the tool of a language's official image, with the version in its tag."""
    name, _, tag = image.partition("@")[0].rpartition("/")[2].lower().partition(":")
    tool = next((ecosystem.jobs.images[name] for ecosystem in ECOSYSTEMS if name in ecosystem.jobs.images), None)
    version = re.match(r"\d+(\.\d+){0,2}|lts|latest", tag)
    return Need(tool, version[0] if version else "", path, is_preference=True) if tool else None


def service_of(step: ReadyStep, path: str) -> WantedServer | None:
    """Return the server that an action starts. Such actions name their inputs alike: `redis-port`, `database`."""
    server = SERVERS.search(step.written.uses.name.partition("/")[2]) if step.written.uses else None
    if not server:
        return None
    inputs = {
        re.split(r"[ _-]", key.replace("root ", "root").replace("root-", "root"))[-1]: value
        for key, value in step.inputs.items()
    }
    service = from_image(f"{server[0]}:{inputs.get('version', '')}", path, server[0])
    if not service:
        return None
    mapped = from_image(server[0], path, ports=[f"{inputs.get('port', '')}:{PORTS[service.tool]}"])
    return replace(
        service,
        ports=mapped.ports if mapped else service.ports,
        user=inputs.get("user") or inputs.get("username", ""),
        password=inputs.get("password", ""),
        root_password=inputs.get("rootpassword", ""),
        database=inputs.get("database") or inputs.get("db", ""),
    )


def why_missed(step: ReadyStep) -> str:
    """Return why the tests may miss an action that is not run; nothing if they cannot."""
    name = step.written.uses.name if step.written.uses else ""
    if name == "actions/checkout":
        other = step.inputs.get("repository")
        return f"a box does not get the repository {other}" if other else ""
    if "download-artifact" in name:
        return "it needs what another job built"
    patterns = (_NEEDLESS, *(ecosystem.jobs.needless_actions for ecosystem in ECOSYSTEMS))
    is_needless = any(re.search(pattern, name) for pattern in patterns)
    return "" if is_needless else "Cujo runs no actions before the tests, and does not know what this one sets up"
