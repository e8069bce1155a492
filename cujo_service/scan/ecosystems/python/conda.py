"""Names what a change brings in through a conda environment. Only its `pip` section is examined."""

from collections.abc import Iterator

from cujo_service.scan.ecosystems.python.manifests.embedded import conda_channels, conda_packages
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line

MAX_PACKAGES = 200  # that are named of one environment; the rest are counted
MAX_CHANNELS = 20  # each warns, so more would add nothing
_USUAL_CHANNELS = ("conda-forge", "defaults", "nodefaults")


def conda_notices(base: Tree, head: Tree, change: Change) -> Iterator[Notice | Skipped]:
    if change.new:
        yield from _new_channels(base, head, change.old or "", change.new)
        yield from _new_packages(base, head, change.old or "", change.new)


def _new_channels(base: Tree, head: Tree, old_path: str, path: str) -> Iterator[Notice]:
    """Anyone can open a channel. One that is given by its address is found with the other registries."""
    if channels := conda_channels(head, path):
        known = {*conda_channels(base, old_path), *_USUAL_CHANNELS}
        for name in [name for name in channels if name not in known and "://" not in name][:MAX_CHANNELS]:
            subject = one_line(f"the conda channel {name}", 200)
            yield Notice(rule=Rule.SOURCE_CHANGED, subject=subject, path=path, line=channels[name])


def _new_packages(base: Tree, head: Tree, old_path: str, path: str) -> Iterator[Notice | Skipped]:
    if packages := conda_packages(head, path):
        before = {(package.name, package.version) for package in conda_packages(base, old_path)}
        fresh = [package for package in packages if (package.name, package.version) not in before]
        for package in fresh[:MAX_PACKAGES]:
            yield Notice(
                rule=Rule.NOT_EXAMINED,
                ecosystem="conda",
                subject=package.version or "",
                path=path,
                line=package.line,
                package=package.name,
            )
        if rest := fresh[MAX_PACKAGES:]:
            yield Skipped(f"{len(rest):,} more packages in {path}", "conda's are not examined", Effect.NONE, path=path)
