"""Reads the changed files for code that comes in by another way than a new version in a manifest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.planning.routes.auto_runs import MAX_COMMANDS, AutoRun, AutoRuns
from cujo_service.scan.planning.routes.mismatches import Mismatches
from cujo_service.scan.planning.routes.registry_facts import NO_FACTS, RegistryFacts
from cujo_service.scan.planning.routes.sources import changed_sources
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
        facts: RegistryFacts = NO_FACTS,
    ) -> "Routes":
        changed = {change.new for change in changes if change.new}
        on_head = AutoRuns(head, changed)
        on_base = AutoRuns(base, changed) if on_head.found else on_head
        runs = on_head.changed_from(on_base, changed)
        skipped = list(on_head.skipped)
        if len(runs) > MAX_COMMANDS:
            what = f"{len(runs) - MAX_COMMANDS:,} commands that run when the folder opens"
            skipped.append(Skipped(what, f"Cujo runs the first {MAX_COMMANDS}", Effect.WARN))
        runs = runs[:MAX_COMMANDS]
        found: list[Notice | Skipped] = []
        mismatches = Mismatches(base, head)
        for change in changes:
            try:
                mismatches.read(change)
                found += _said_by(base, head, change, facts)
            except TooLargeError as error:
                skipped.append(Skipped(change.new or "", str(error), Effect.WARN, "Review it by hand.", change.new))
        found += mismatches.settled(facts)
        notices = [item for item in found if isinstance(item, Notice)]
        skipped += [item for item in found if isinstance(item, Skipped)]
        notices += [
            Notice(rule=Rule.AUTO_RUN, subject=one_line(run.command, 200), path=run.path, line=run.line) for run in runs
        ]
        earlier = [each for each in on_base.found if any(run.path == each.path for run in runs)]
        return cls(tuple(notices), tuple(skipped), tuple(runs), tuple(earlier[:MAX_COMMANDS]))


def _said_by(base: Tree, head: Tree, change: Change, facts: RegistryFacts) -> Iterator[Notice | Skipped]:
    yield from changed_sources(base, head, change, facts)
    for ecosystem in ECOSYSTEMS:
        if ecosystem.dependencies:
            yield from ecosystem.dependencies.notices(base, head, change)
