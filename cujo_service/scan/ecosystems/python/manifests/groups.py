"""Everything that a folder declares, as the sets that people install together."""

from dataclasses import replace

from cujo_service.scan.ecosystems.python.manifests.declared import Group
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.manifests.requirements import requirement


def all_groups(manifests: Manifests) -> list[Group]:
    """Each is resolved apart: they may contradict each other, and one's pin must not hide what another would get."""
    runtime = manifests.named["runtime", ""]
    # Read first, since it is the environments and the named groups that tell of further files.
    environments = [each.group for each in manifests.environments.values()]
    files = [manifests.reader.file(path) for path in manifests.requirement_files if manifests.is_installable(path)]
    sets = [[runtime, group] if group.kind in ("extra", "group") else [group] for group in manifests.named.values()]
    # A folder of archives that one file names also serves the files, and the project, that it installs.
    links = [option for file in files for option in file.options if option.startswith("--find-links file:")]
    shared = Group("file", "", options=links)
    groups = [
        manifests.combine([*each, shared])[0] for each in (*sets, *([group] for group in (*files, *environments)))
    ]
    if manifests.is_dynamic:
        path = manifests.path("setup.py" if manifests.has("setup.py") else "pyproject.toml")
        groups.append(
            replace(manifests.combine([shared])[0], requirements=[requirement(".", manifests.folder, path, None)])
        )
    return list({_key(group): group for group in reversed(groups) if group.requirements}.values())[::-1]


def _key(group: Group) -> tuple[object, ...]:
    return frozenset(each.as_line() for each in group.requirements), *group.constraints, *group.options
