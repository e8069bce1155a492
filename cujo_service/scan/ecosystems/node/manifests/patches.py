"""The patches that a project applies to installed packages: by patch-package, pnpm, Yarn or Bun."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.commands import within
from cujo_service.scan.ecosystems.node.locks.graph import Pin, split_spec
from cujo_service.scan.ecosystems.node.manifests.package_json import Workspace
from cujo_service.scan.repository.fields import mapping, strings

MAX_PATCHES = 500

_INSTALLED = re.compile(r"^\+\+\+ \"?(b/(?:\S{0,500}/)?node_modules/((?:@[^/\s]+/)?[^/\s]+))/", re.MULTILINE)
_VERSION = re.compile(r"\d+\.\d+\.\d+(?:-[\w.-]+?)?(?=\+|(?:\.dev)?\.patch$|$)")


@dataclass(frozen=True)
class Patch:
    name: str
    version: str  # empty if it is for any
    path: str
    depth: int = 1  # how many folders of each path in it lie above the package's own

    def command(self, folder: str) -> str:
        """Without a repository, git takes the paths as relative to where it runs."""
        options = f"-p{self.depth} --recount --unidiff-zero --ignore-whitespace"
        file = shlex.quote(f"{CHECKOUT}/{self.path}")
        return f"cd {shlex.quote(folder)} && GIT_DIR=/dev/null git apply {options} {file}"


class Patches:
    def __init__(self, workspace: Workspace) -> None:
        self._by_name: dict[str, list[Patch]] = defaultdict(list)
        for patch in patches_of(workspace):
            self._by_name[patch.name].append(patch)

    def on(self, pin: Pin) -> list[Patch]:
        """patch-package applies a patch to whichever version is installed."""
        patches = self._by_name.get(pin.name, [])
        return [each for each in patches if each.depth > 1 or not pin.version or each.version in ("", pin.version)]


def patches_of(workspace: Workspace) -> list[Patch]:
    found = [each for each in (*_listed(workspace), *_in_ranges(workspace)) if each.path in workspace.tree]
    named = {each.path for each in found}
    others = (workspace.path(path) for path in workspace.tree.below(workspace.folder) if path.endswith(".patch"))
    for path in sorted(set(others) - named)[:MAX_PATCHES]:
        # patch-package goes by what is in the file, whatever it is called.
        version = _VERSION.search(posixpath.basename(path))
        for folder, name in dict.fromkeys(_INSTALLED.findall(workspace.tree.text(path) or "")):
            found.append(Patch(name, version[0] if version else "", path, folder.count("/") + 1))
    return list(dict.fromkeys(found))


def _listed(workspace: Workspace) -> Iterator[Patch]:
    fields = workspace.root.fields
    for holder in (fields, mapping(fields.get("pnpm")), workspace.pnpm_settings):
        for spec, path in strings(holder.get("patchedDependencies")).items():
            name, version = split_spec(spec)
            yield Patch(name, version if _VERSION.fullmatch(version) else "", within(workspace.folder, path))


def _in_ranges(workspace: Workspace) -> Iterator[Patch]:
    """Yarn's `patch:ms@npm%3A2.1.3#~/.yarn/patches/ms.patch`, where `~` is the project's folder."""
    specs = [(each.spec, each.folder) for manifest in workspace.manifests for each in manifest.declared()]
    specs += [(spec, workspace.folder) for spec in strings(workspace.root.fields.get("resolutions")).values()]
    for spec, folder in specs:
        patched, _, paths = spec.removeprefix("patch:").partition("::")[0].rpartition("#")
        name, wanted = split_spec(unquote(patched))
        version = _VERSION.fullmatch(wanted.removeprefix("npm:"))
        for path in unquote(paths).split("&") if spec.startswith("patch:") else ():
            place = within(workspace.folder, path[2:]) if path.startswith("~/") else within(folder, path)
            yield Patch(name, version[0] if version else "", place)
