"""All that a change does by these routes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from cujo_service.scan.accounting import Effect, Skipped
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.observations import Notice
from cujo_service.scan.planning.routes.auto_runs import MAX_COMMANDS, AutoRun, AutoRuns
from cujo_service.scan.planning.routes.sources import MAX_NOTICES, Defaults, changed_channels, changed_sources
from cujo_service.scan.planning.routes.unread import changed_conda_packages, unread_manifests
from cujo_service.scan.repository.commits import Change
from cujo_service.scan.repository.git import TooLargeError
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line


@dataclass(frozen=True)
class Routes:
    notices: tuple[Notice, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    auto_runs: tuple[AutoRun, ...] = ()  # to run on head
    earlier_auto_runs: tuple[AutoRun, ...] = ()  # what the same files run on base

    @classmethod
    def of(
        cls,
        base: Tree,
        head: Tree,
        changes: Sequence[Change],
        examined_folders: Collection[str],
        defaults: Defaults = tuple,
    ) -> "Routes":
        changed = {change.new for change in changes if change.new}
        on_head = AutoRuns(head, changed)
        on_base = AutoRuns(base, changed) if on_head.found else on_head
        runs = on_head.changed_from(on_base, changed)
        skipped = [*unread_manifests(sorted(changed), examined_folders), *on_head.skipped]
        if len(runs) > MAX_COMMANDS:
            what = f"{len(runs) - MAX_COMMANDS:,} commands that run when the folder opens"
            skipped.append(Skipped(what, f"Cujo runs the first {MAX_COMMANDS}", Effect.WARN))
        runs = runs[:MAX_COMMANDS]
        notices: list[Notice] = []
        for change in changes:
            try:
                notices += _mismatches(base, head, [change])
                notices += changed_sources(base, head, [change], defaults)
                notices += changed_channels(base, head, [change])
                notices += changed_conda_packages(base, head, [change])
            except TooLargeError as error:
                skipped.append(Skipped(change.new or "", str(error), Effect.WARN, "Review it by hand.", change.new))
        notices += [
            Notice(rule="auto-run", subject=one_line(run.command, 200), path=run.path, line=run.line) for run in runs
        ]
        earlier = [each for each in on_base.found if any(run.path == each.path for run in runs)]
        return cls(tuple(notices), tuple(skipped), tuple(runs), tuple(earlier[:MAX_COMMANDS]))


def _mismatches(base: Tree, head: Tree, changes: Sequence[Change]) -> Iterator[Notice]:
    for change in changes:
        for ecosystem in ECOSYSTEMS:
            if change.new and (found := ecosystem.mismatches(head, change.new)):
                before = {(each.name, each.source) for each in ecosystem.mismatches(base, change.old or "")}
                for each in [each for each in found if (each.name, each.source) not in before][:MAX_NOTICES]:
                    subject, name = one_line(each.source, 200), one_line(each.name, 200)
                    yield Notice(rule="lock-mismatch", subject=subject, path=change.new, line=each.line, package=name)
