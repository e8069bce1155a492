"""The modules that a build takes. Since Go 1.17 go.mod lists them all; before that, go.sum has the rest."""

import posixpath
import re

from cujo_service.scan.ecosystems.compiled import contents_of
from cujo_service.scan.ecosystems.go.manifests import Module
from cujo_service.scan.model.packages import Package
from cujo_service.scan.repository.folder_kinds import is_copied


def packages_of(module: Module) -> list[Package]:
    sums_path = module.sums_path
    rows = (line.split() for line in (module.tree.text(sums_path) or "").split("\n"))
    sums = {(row[0], row[1]): (row[2], number) for number, row in enumerate(rows, start=1) if len(row) == 3}
    places = {each.words[0]: (each.words[1], each.path, each.line) for each in module.required}
    if [int(each) for each in re.findall(r"\d{1,4}", module.value("go"))[:2]] < [1, 17]:
        # go.sum is sorted, so a module's last row with files is its highest version.
        rest = {name: (version, sums_path, line) for (name, version), (_, line) in sums.items() if "/" not in version}
        places = rest | places
    vendored = {name: posixpath.join(module.folder, "vendor", name) for name in places}
    contents = contents_of(module.tree, {*module.local_folders, *(vendored.values() if module.is_vendored else ())})
    own = {Module(module.tree, folder).name for folder in module.siblings if not is_copied(folder)}
    packages = []
    for name, (version, path, line) in places.items():
        replaced = module.replacement_of(name, version)
        if name in own or (replaced and replaced.is_folder and _is_own(module, name, replaced.target)):
            continue
        origin = (replaced.target, contents.get(replaced.target)) if replaced else sums.get((name, version), ("",))[:1]
        source = " ".join(filter(None, (*origin, contents.get(vendored[name]))))
        packages.append(Package(name, version, source, path=path, line=line))
    return packages


def _is_own(module: Module, name: str, folder: str) -> bool:
    """Another module of this repository is tested as a project, and is no dependency."""
    return not is_copied(folder) and name.split("/")[:2] == module.name.split("/")[:2]
