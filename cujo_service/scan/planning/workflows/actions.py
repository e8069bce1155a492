"""What well-known actions set up: a tool, or a server."""

import re
from dataclasses import replace

from cujo_service.scan.ecosystems.commands import within
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.ecosystems.version_files import first_line
from cujo_service.scan.planning.services import PORTS, Service, from_image
from cujo_service.scan.planning.workflows.jobs import Step
from cujo_service.scan.repository.tree import Tree

# The tool, and the input that holds its version.
_TOOLS = {
    "actions/setup-python": ("python", "python-version"),
    "astral-sh/setup-uv": ("python", "python-version"),
    "pdm-project/setup-pdm": ("python", "python-version"),
    "conda-incubator/setup-miniconda": ("python", "python-version"),
    "actions/setup-node": ("node", "node-version"),
    "ljharb/actions/node/install": ("node", "node-version"),
    "oven-sh/setup-bun": ("bun", "bun-version"),
    "denoland/setup-deno": ("deno", "deno-version"),
    "actions/setup-go": ("go", "go-version"),
    "dtolnay/rust-toolchain": ("rust", "toolchain"),
    "actions-rs/toolchain": ("rust", "toolchain"),
    "actions-rust-lang/setup-rust-toolchain": ("rust", "toolchain"),
}
SERVERS = re.compile(r"postgres|mysql|mariadb|redis|valkey|mongo")
# The tests need nothing of these, or Cujo does the same in its own way.
_NEEDLESS = re.compile(
    r"checkout|cache|artifact|harden-runner|codecov|coveralls|install-poetry|setup-poetry|npm-install|action-setup"
    r"|setup-(nox|tox|hatch|rye|pixi)|^pypa/hatch|^wntrblm/nox|mise-action|asdf-vm|lint|ruff|pre-commit|^\./"
)


def tool_of(tree: Tree, step: Step, path: str) -> Need | None:
    if step.action not in _TOOLS:
        return None
    tool, key = _TOOLS[step.action]
    versions = step.inputs.get(key, "").split("\n")
    version = next(filter(None, map(str.strip, reversed(versions))), "")  # the last of several is the default
    if not version and tool == "rust" and re.fullmatch(r"1\.[\d.]+|stable", step.action_version):
        version = step.action_version
    file = within("", step.inputs.get(f"{key}-file", ""))
    # Manifests and version managers' files are read in any case.
    if not version and file and not file.endswith((".toml", ".json", ".mod", ".work", ".tool-versions")):
        return Need(tool, first_line(tree.text(file) or ""), file, is_preference=True)
    return Need(tool, version, path, is_preference=True)


def service_of(step: Step, path: str) -> Service | None:
    """Such actions name their inputs alike: `redis-port`, `postgresql user`, `database`."""
    server = SERVERS.search(step.action.partition("/")[2])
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


def is_needless(step: Step) -> bool:
    return bool(_NEEDLESS.search(step.action))
