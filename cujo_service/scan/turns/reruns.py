"""Reruns what works on base and failed on head, on both sides, until it is clear whether that was chance."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Protocol

from cujo_service.scan.analysis.comparison import compare, edited_in, is_same_test, results_in, under_heads_ids
from cujo_service.scan.analysis.flakiness import Suspect, WantedRerun, suspects_in, weigh
from cujo_service.scan.analysis.pairing import file_of, function_of
from cujo_service.scan.ecosystems.interface import ProjectCommands
from cujo_service.scan.model.changes import renames_in
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import ProjectSeen, SideSeen, StepSeen, TurnSeen
from cujo_service.scan.model.reruns import Rerun, Scope
from cujo_service.scan.model.testing import TestCase, TestRun
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.repository.git import TooLargeError
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.projects import run_tests, usual_patience

MAX_NAMESAKES = 100  # failing tests whose text is compared with a namesake's on base
MAX_AT_ONCE = 20  # suspects in each rerun after the first
MIN_PATIENCE = 10  # seconds


class Rerunner(Protocol):
    def __call__(self, wanted: WantedRerun, suspects: Sequence[Suspect], /) -> Rerun | None:
        """Rerun the suspects once. Returns None if that cannot be done."""


def gather_evidence(suspects: Sequence[Suspect], rerun: Rerunner, known_flaky: Collection[str] = ()) -> list[Rerun]:
    """Rerun the suspects until one has surely regressed, or each is decided."""
    reruns: list[Rerun] = []
    undecided = list(suspects)
    while undecided:
        waiting: dict[WantedRerun, list[Suspect]] = {}
        for suspect in undecided:
            weight = weigh(suspect, reruns)
            if weight.standing == "regressed" and not weight.wanted:
                return reruns
            is_explained = weight.standing == "flaky" and suspect.case.id in known_flaky
            if weight.wanted and not (is_explained and weight.wanted.side == "base"):
                waiting.setdefault(weight.wanted, []).append(suspect)
        if not waiting:
            break
        # Those that may block go first, and of them the cheapest.
        wanted = min(waiting, key=lambda each: (_is_only_flaky(waiting[each], reruns), each.scope, each.side))
        is_capped = reruns and wanted.scope is not Scope.SUITE
        if not (done := rerun(wanted, waiting[wanted][: MAX_AT_ONCE if is_capped else None])):
            break
        reruns.append(done)
        still_open = {suspect for group in waiting.values() for suspect in group}
        undecided = [suspect for suspect in undecided if suspect in still_open]
    return reruns


def _is_only_flaky(suspects: Sequence[Suspect], reruns: Sequence[Rerun]) -> bool:
    return all(weigh(suspect, reruns).standing == "flaky" for suspect in suspects)


@dataclass
class Retrial:
    """The reruns of one scan. Head's run in its own box, and base's in a fresh one that is opened when first needed."""

    boxes: Boxes
    head: BoxRunner
    head_projects: Mapping[ProjectId, ProjectCommands]
    base: Callable[[], SideSeen]  # waits for the base turn
    closing: ExitStack
    known_flaky: Collection[str]
    _base_runner: BoxRunner | None = None
    _base_projects: dict[ProjectId, ProjectCommands] = field(default_factory=dict)
    _installed: dict[ProjectId, bool] = field(default_factory=dict)

    def base_turn(self) -> TurnSeen | None:
        return self._base_runner.seen() if self._base_runner else None

    def try_again(self, project_id: ProjectId, seen: ProjectSeen) -> ProjectSeen:
        """Return what was seen of a project on head, with its reruns."""
        first, plan = seen.tests, self.boxes.plan
        if not first or seen.test_step is None:
            return seen
        if first.exit_ok and not first.failures and not first.hung:
            return seen
        renames, edited = renames_in(plan.changes), edited_in(plan.changes)
        base_ids = {base_id: base_id for base_id in self.base().projects}
        base_id = under_heads_ids(base_ids, self.head_projects, renames).get(project_id)
        before = self.base().projects[base_id].baseline if base_id else None
        namesakes = compare(before, first, renames, edited).namesakes[:MAX_NAMESAKES]
        moved = tuple(new.id for old, new in namesakes if _has_moved(plan, old, new))
        suspects = suspects_in(compare(before, first, renames, edited, moved), first, project_id.where)
        suspects = [suspect for suspect in suspects if not suspect.is_allowed(plan.policy, self.boxes.day)]
        if self.head.steps[seen.test_step].report.exit_code is None:  # the whole command would only time out again
            suspects = [suspect for suspect in suspects if suspect.kind != "command"]
        patience = self._patience(base_id, seen)
        seconds = 0.0

        def rerun(wanted: WantedRerun, chosen: Sequence[Suspect]) -> Rerun | None:
            nonlocal seconds
            is_head = wanted.side == "head"
            own_id, earlier = (project_id, first) if is_head else (base_id, before)
            if seconds > plan.timeout or not own_id or not earlier:
                return None
            if not (runner := self.head if is_head else self._installed_on_base(own_id)):
                return None
            project = (self.head_projects if is_head else self._base_projects)[own_id]
            ids = {suspect: suspect.case.id if is_head else suspect.base_id or "" for suspect in chosen}
            steps_before = len(runner.steps)
            with runner.rerunning():
                again = run_tests(runner, own_id, project, _narrowed(ids.values(), wanted.scope), patience)
            seconds += sum(step.report.seconds for step in runner.steps[steps_before:])
            again = again or TestRun(exit_ok=True, complete=True)
            difference = compare(before, again, *((renames, edited, moved) if is_head else ()))
            command_works = again.complete and not (difference.suspect if is_head else difference.crashed)
            scope = Scope.SUITE if is_head and _ran_everything(again, earlier) else wanted.scope
            return Rerun(wanted.side, scope, _outcomes(ids, earlier, again, command_works))

        return seen.model_copy(
            update={"moved": moved, "reruns": tuple(gather_evidence(suspects, rerun, self.known_flaky))}
        )

    def _patience(self, base_id: ProjectId | None, on_head: ProjectSeen) -> float | None:
        base = self.base()
        on_base = base.projects[base_id] if base_id else None
        if not on_base or on_base.test_step is None:
            return None
        return rerun_patience(
            _seconds_of(on_base, base.turn.steps), _seconds_of(on_head, self.head.steps), self.head.timeout
        )

    def _installed_on_base(self, project_id: ProjectId) -> BoxRunner | None:
        """Return base's box with this project installed, and those before it, whose set-up it may share."""
        if not self._base_runner:
            self._base_runner = self.closing.enter_context(self.boxes.open("base (rerun)", "base"))
            self._base_projects = dict(self.boxes.plan.projects("base"))
        for base_id, project in self._base_projects.items():
            if project_id not in self._installed and base_id not in self._installed:
                self._installed[base_id] = project.install(self._base_runner).allows_tests
        return self._base_runner if self._installed[project_id] else None


def rerun_patience(base_seconds: float, head_seconds: float, timeout: float) -> float:
    """Return how long tests may do nothing in a rerun, given how long each side's first run took.

    Each rerun of a hang costs this much. A run that was too short to hold a hang holds only honest waits.
    """
    honest_seconds = max(base_seconds, head_seconds) if head_seconds < usual_patience(timeout) else base_seconds
    return max(MIN_PATIENCE, 2 * honest_seconds)


def _seconds_of(project: ProjectSeen, steps: Sequence[StepSeen]) -> float:
    """Return how long a project's first run took, from the last step of its install."""
    return sum(step.report.seconds for step in steps[project.install_step or 0 : (project.test_step or 0) + 1])


def _narrowed(ids: Collection[str], scope: Scope) -> list[str]:
    if scope is Scope.SUITE:
        return []
    return list(dict.fromkeys(ids if scope is Scope.TEST else map(file_of, ids)))


def _ran_everything(again: TestRun, first: TestRun) -> bool:
    """Not every runner can be told to leave tests out."""
    ran = {case.id for case in again.cases if case.status != "skipped"}
    wanted = {case.id for case in first.cases if case.status != "skipped"}
    return first.complete and bool(wanted) and wanted <= ran


def _outcomes(
    ids: Mapping[Suspect, str], first: TestRun, again: TestRun, command_works: bool
) -> dict[str, bool | None]:
    """Return whether each suspect passed in a rerun. `ids` has its id in the first run of the side that was rerun."""
    results = results_in(again, first)
    unloaded = {error.id for error in again.collection_errors}
    outcomes: dict[str, bool | None] = {}
    for suspect, own_id in ids.items():
        if suspect.kind == "command":
            passed: bool | None = command_works
        elif suspect.kind == "file":
            passed = False if own_id in unloaded else (again.complete and bool(again.cases)) or None
        else:
            passed = {"passed": True, "failed": False}.get(results[own_id].status) if own_id in results else None
        outcomes[suspect.case.id] = passed
    return outcomes


def _has_moved(plan: Plan, old: TestCase, new: TestCase) -> bool:
    """One function with other parameters has the same text, and is a new test."""
    if not (old.path and new.path) or function_of(old.id) == function_of(new.id):
        return False
    with suppress(TooLargeError):
        return is_same_test(plan.base.text(old.path) or "", plan.head.text(new.path) or "", new)
    return False
