"""The tools that a Node project's own files ask for."""

import posixpath
import re
from collections.abc import Iterator

from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.ecosystems.node.install import choose_manager
from cujo_service.scan.ecosystems.node.manifests.package_json import MANIFEST, PNPM_WORKSPACE, Workspace
from cujo_service.scan.ecosystems.version_files import preference
from cujo_service.scan.repository.fields import mapping, strings

_USED_BY_PNPM = re.compile(r"^use-?node-?version *[:=][ '\"]*([\d.]+)", re.IGNORECASE | re.MULTILINE)
DENO_FILES = ("deno.json", "deno.jsonc")
_VERSION_FILES = {"node": (".nvmrc", ".node-version"), "bun": (".bun-version",), "deno": (".dvmrc",)}


def needs(workspace: Workspace) -> Iterator[Need]:
    root = workspace.root
    runtimes = mapping(root.fields.get("devEngines")).get("runtime")
    engines = [strings(each) for each in (runtimes if isinstance(runtimes, list) else [runtimes])]
    for tool in _runtimes(workspace):
        yield Need(tool)
        ranges = [each.get("version") for each in engines if each.get("name") == tool]
        for versions in filter(None, (strings(root.fields.get("engines")).get(tool), *ranges[:1])):
            yield Need(tool, versions, root.path)
        yield from preference(workspace.tree, workspace.folder, tool, *_VERSION_FILES[tool])
    if version := strings(root.fields.get("volta")).get("node"):
        yield Need("node", version, root.path, is_preference=True)
    for name in (PNPM_WORKSPACE, ".npmrc"):
        if used := _USED_BY_PNPM.search(workspace.text(name)):
            yield Need("node", used[1], posixpath.join(workspace.folder, name), is_preference=True)
    if pinned := re.match(r"bun@([\d.]+)", str(root.fields.get("packageManager"))):
        yield Need("bun", pinned[1], root.path, is_preference=True)
    if any(each.alias in ("@napi-rs/cli", "@neon-rs/cli", "cargo-cp-artifact") for each in root.declared()):
        yield Need("rust", "", root.path)
    if any(declared.alias in ("pg-native", "libpq") for declared in root.declared()):
        yield Need("libpq", "", root.path, is_preference=True)


def _runtimes(workspace: Workspace) -> Iterator[str]:
    """A script that is only for another runtime, such as `test:deno`, asks for it only if `test` calls it."""
    yield "node"
    scripts = workspace.root.scripts
    usual = " ".join(scripts.get(name, "") for name in ("pretest", "test", "build", "prepare", "postinstall"))
    reached = " ".join([usual, *(text for name, text in scripts.items() if name in usual.split())])
    if choose_manager(workspace).name == "bun" or re.search(r"(^|\s)bunx? ", reached):
        yield "bun"
    is_deno_project = any(map(workspace.has, DENO_FILES)) and not workspace.has(MANIFEST)
    if is_deno_project or re.search(r"(^|\s)deno ", reached):
        yield "deno"
