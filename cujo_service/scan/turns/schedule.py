"""Runs the turns of one scan side by side, or takes them from the cache."""

import time
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from functools import partial

from cujo_service.errors import CujoError
from cujo_service.scan.analysis.flakiness import flaked_on_base
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.descriptor import Dependencies
from cujo_service.scan.model.observations import DependenciesSeen, Observations, Side, SideSeen, TurnSeen
from cujo_service.scan.planning.foreign import main_foreign_language
from cujo_service.scan.planning.ownership import is_inert
from cujo_service.scan.planning.routes.auto_runs import AutoRun
from cujo_service.scan.repository.policy import read_policy
from cujo_service.scan.request import Progress
from cujo_service.scan.rule_book import rule_book_digest
from cujo_service.scan.turns.auto_runs import open_folder
from cujo_service.scan.turns.automation import AutomationSeen, run_automation
from cujo_service.scan.turns.base_and_head import run_side
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.cache import ReportCache
from cujo_service.scan.turns.dependencies import run_dependencies
from cujo_service.scan.turns.flaky_memory import FlakyMemory
from cujo_service.scan.turns.parallel import Start
from cujo_service.scan.turns.redaction import redacted
from cujo_service.scan.turns.release_ages import release_ages
from cujo_service.scan.turns.retired_tests import retired_tests
from cujo_service.scan.turns.waking import wake_on_base
from cujo_service.settings.scan import ScanSettings


class Observer:
    def __init__(self, boxes: Boxes, settings: ScanSettings, cache: ReportCache) -> None:
        self._boxes, self._plan, self._settings, self._cache = boxes, boxes.plan, settings, cache
        changed = {path for change in boxes.plan.changes for path in (change.old, change.new) if path}
        self._flaky_memory = FlakyMemory(cache, boxes.request, changed)

    def observe(self) -> Observations:
        boxes, plan = self._boxes, self._plan
        use_cache = boxes.request.use_cache
        known_flaky = self._flaky_memory.known()
        with boxes.threads.side_by_side() as start:
            base = start(partial(self._base, use_cache))
            head = start(
                lambda: redacted(run_side(boxes, "head", plan.projects("head", base.result), base.result, known_flaky))
            )
            dependencies = self._start_dependencies(start, use_cache)
            opened = self._start_opening(start)
            automations = self._start_automation(start)
        automated = [future.result() for future in automations]
        ages, floating = release_ages(boxes, [each.result() for each in dependencies], self._settings.fresh_days)
        has_tests = any(project.tests for project in head.result().projects.values())
        return Observations(
            rule_book=rule_book_digest(),
            run_id=boxes.request.run_id,
            tried=boxes.request.tried,
            base=base.result(),
            head=head.result(),
            dependencies=(*(each.result() for each in dependencies), *(seen.turns for seen in automated)),
            sandbox=boxes.sandbox.kind,
            seconds=self._seconds(),
            day=boxes.day,
            is_inert=all(is_inert(plan.head, change.new or change.old or "") for change in plan.changes),
            known_flaky=known_flaky,
            retired_tests=retired_tests(plan, base.result(), head.result()),
            policy=plan.policy,
            timeout=plan.timeout,
            exceptions=boxes.request.exceptions,
            registries=tuple(boxes.sandbox.registries),
            changes=tuple(plan.changes),
            skipped_folders=plan.skipped_folders,
            skipped_dependents=plan.skipped_dependents,
            foreign_language="" if has_tests else main_foreign_language(plan.head),
            head_policy_error=self._head_policy_error(),
            absent_on_base=boxes.supplies.absent("base"),
            absent_on_head=boxes.supplies.absent("head"),
            planned=plan.planned,
            skipped=(*plan.skipped, *(record for seen in automated for record in seen.skipped)),
            environment=boxes.supplies.environment("head"),
            release_ages=ages | {release: age for seen in automated for release, age in seen.release_ages.items()},
            precedents=tuple(precedent for seen in automated for precedent in seen.precedents),
            floating=floating,
            fresh_days=self._settings.fresh_days,
            notices=(*plan.routes.notices, *(notice for seen in automated for notice in seen.notices)),
            opened=tuple(each.result() for each in opened),
        )

    def remember_flaky(self, seen: Observations, flaky: Collection[str]) -> None:
        reruns = [rerun for project in seen.head.projects.values() for rerun in project.reruns]
        self._flaky_memory.remember(flaky, [test for test in flaky if flaked_on_base(test, reruns)])

    def with_base_woken(self, seen: Observations, paths: Collection[str]) -> Observations:
        """The same, with what these files of head's do on base when they are woken."""
        before = [change.old for change in seen.changes if change.old and change.new in paths]
        if not before:
            return seen
        with self._boxes.threads.side_by_side() as start:
            turn = start(lambda: redacted(wake_on_base(self._boxes, before)))
        return seen.model_copy(update={"woken_on_base": (turn.result(),), "seconds": self._seconds()})

    def without_cache(self, seen: Observations) -> Observations:
        """The same, with every turn that came from the cache run afresh."""
        stale = any(each.head.cached for each in seen.dependencies)
        with self._boxes.threads.side_by_side() as start:
            base = start(lambda: self._base(use_cache=False) if seen.base.turn.cached else seen.base)
            dependencies = self._start_dependencies(start, use_cache=False) if stale else []
        # One that ran out of time may not have got as far as what earlier scans together did.
        again = {turns.ecosystem: turns for future in dependencies if not (turns := future.result()).is_cut_short}
        fresh = tuple(again.get(turns.ecosystem, turns) for turns in seen.dependencies)
        return seen.model_copy(update={"base": base.result(), "dependencies": fresh, "seconds": self._seconds()})

    def _base(self, use_cache: bool) -> SideSeen:
        projects = self._plan.projects("base")
        inputs = self._inputs("base", list(map(str, projects)))
        if use_cache and (kept := self._cache.get(inputs, SideSeen)):
            return kept.model_copy(update={"turn": self._recalled(kept.turn)})
        seen = redacted(run_side(self._boxes, "base", projects))
        # A failure may be the network's, and a remembered one would excuse head's.
        runs = [project.tests for project in seen.projects.values() if project.tests]
        worked = all(project.install.ok for project in seen.projects.values()) and all(run.is_clean for run in runs)
        if seen.turn.sound and worked and not (seen.smoke and any(seen.smoke.problems.values())):
            self._cache.put(inputs, seen)
        return seen

    def _start_dependencies(self, start: Start, use_cache: bool) -> list[Future[DependenciesSeen]]:
        return [
            start(partial(self._dependencies, ecosystem.name, ecosystem.dependencies, use_cache))
            for ecosystem in ECOSYSTEMS
            if ecosystem.dependencies and self._plan.dependency_folders[ecosystem.name]
        ]

    def _start_automation(self, start: Start) -> list[Future[AutomationSeen]]:
        paths = [change.new for change in self._plan.changes if change.new]
        return [
            start(partial(run_automation, self._boxes, ecosystem.name, ecosystem.automation))
            for ecosystem in ECOSYSTEMS
            if ecosystem.automation and ecosystem.automation.is_touched(self._plan.head, paths)
        ]

    def _start_opening(self, start: Start) -> list[Future[TurnSeen]]:
        routes = self._plan.routes
        runs: dict[Side, Sequence[AutoRun]] = {"base": routes.earlier_auto_runs, "head": routes.auto_runs}
        return [start(partial(self._opened, side, each)) for side, each in runs.items() if each]

    def _opened(self, side: Side, runs: Sequence[AutoRun]) -> TurnSeen:
        return redacted(open_folder(self._boxes, side, runs))

    def _dependencies(self, name: str, part: Dependencies, use_cache: bool) -> DependenciesSeen:
        plan = self._plan
        # Head's commit is an input: its code can run in that box, and must not speak for another pull request.
        inputs = self._inputs(name, plan.head.commit)
        if use_cache and (kept := self._cache.get(inputs, DependenciesSeen)):
            return kept.model_copy(update={"base": self._recalled(kept.base), "head": self._recalled(kept.head)})
        folders = plan.dependency_folders[name]
        seen = redacted(
            run_dependencies(self._boxes, name, part, plan.base, plan.head, folders, self._cache, use_cache)
        )
        missed = any(change.examined.reason and not change.examined.other_platform for change in seen.changed)
        if seen.base.sound and seen.head.sound and not missed and not seen.is_cut_short:
            self._cache.put(inputs, seen)
        return seen

    def _inputs(self, *particular: object) -> list[object]:
        boxes, plan = self._boxes, self._plan
        hosts = [plan.code_hosts, sorted(exception.host for exception in boxes.request.exceptions)]
        hosts.append(plan.policy.hosts_for_some(boxes.day))
        tags = boxes.request.repository.tags(plan.base.commit)
        box = [boxes.sandbox.fingerprint, boxes.supplies.fingerprint("base")]
        return [box, plan.base.commit, tags, plan.policy.digest, plan.timeout, hosts, particular]

    def _recalled(self, turn: TurnSeen) -> TurnSeen:
        self._boxes.progress(Progress(turn.name, "from the cache", done=True))
        return turn.model_copy(update={"cached": True})

    def _seconds(self) -> float:
        return round(time.monotonic() - self._boxes.began, 2)

    def _head_policy_error(self) -> str:
        try:
            read_policy(self._plan.head, self._settings)
        except CujoError as error:
            return f"The new version has a mistake: {error}"
        return ""
