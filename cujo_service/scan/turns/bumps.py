"""The packages that one folder gains. Before a bump is blamed, its old version gets the same in base's box."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from cujo_service.scan.ecosystems.interface import Resolution
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import ChangedPackage, OldVersionSeen, StepSeen
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.old_versions import acting_calls, compare_with_old_versions
from cujo_service.scan.turns.own_steps import OwnSteps, doers
from cujo_service.scan.turns.package_reports import PackageReport, PackageReports, ReplacedReport
from cujo_service.scan.turns.predecessors import identity, predecessors
from cujo_service.scan.turns.wake_progress import WakeProgress, left_asleep
from cujo_service.scan.turns.waking import wake_packages

MAX_PACKAGES = 3_000  # changed in one folder; the rest are listed as not examined


class Bumps:
    def __init__(
        self,
        project_id: ProjectId,
        old: Resolution,
        new: Resolution,
        reports: Callable[[Mapping[Package, str | None]], PackageReports] | None,
    ) -> None:
        self._project_id, self._old, self._new = project_id, old, new
        before = set(map(identity, old.packages))
        self._fresh = [package for package in new.packages if identity(package) not in before]
        self._predecessors = predecessors(old.packages, new.packages)
        self._reports = reports(self._with_previous(self._fresh[:MAX_PACKAGES])) if reports else None
        self._examined_on_base: dict[Package, Examined] = {}
        self._examined: list[Examined] = []
        self._results: dict[Package, Examined] = {}
        self._progress: dict[Package, WakeProgress] = {}
        self._woken_steps: dict[str, list[StepSeen]] = defaultdict(list)  # on head, by package's name
        self._old_versions: dict[str, OldVersionSeen] = {}
        # Of a package whose waking an earlier scan cut short, only that waking is recalled, and the rest runs again.
        self._carried_on: dict[Package, PackageReport] = {}
        self._recalled: dict[Package, PackageReport] = {}
        self._replaced: dict[str, ReplacedReport] = {}  # by name: the old versions that need not run again

    @property
    def is_impartial(self) -> bool:
        """Nothing of the repository's ran for these, so what they did holds for any repository."""
        return bool(self._reports and self._reports.is_impartial)

    @property
    def is_cut_short(self) -> bool:
        return any(waking.is_cut_short for waking in self._progress.values()) or any(
            old.is_cut_short for old in self._old_versions.values()
        )

    @property
    def uses_cache(self) -> bool:
        return bool(self._recalled or self._carried_on)

    @property
    def recalled_steps(self) -> list[StepSeen]:
        return [step for report in (self._recalled | self._carried_on).values() for step in report.steps]

    @property
    def recalled_steps_on_base(self) -> list[StepSeen]:
        return [step for report in self._replaced.values() for step in report.steps]

    @property
    def changed(self) -> list[ChangedPackage]:
        return [self._as_changed(self._results[package]) for package in self._fresh]

    def examine(self, box: BoxRunner, use_cache: bool) -> None:
        first_step, fresh = len(box.steps), self._fresh
        for package, report in (self._reports.recall() if self._reports and use_cache else {}).items():
            if report.progress and report.progress.is_cut_short:
                woken = tuple(step for step in report.steps if step.phase is Phase.WAKE)
                self._carried_on[package] = report.model_copy(update={"steps": woken})
            else:
                self._recalled[package] = report
        self._recall_replaced()
        unknown = [package for package in fresh[:MAX_PACKAGES] if package not in self._recalled]
        self._examined = self._new.examine(unknown) if unknown else []
        self._results = {examined.package: examined for examined in self._examined}
        self._results |= {package: Examined(package, modules=kept.modules) for package, kept in self._recalled.items()}
        too_many = f"more than {MAX_PACKAGES:,} packages changed"
        self._results |= {package: Examined(package, too_many) for package in fresh[MAX_PACKAGES:]}
        steps = [*box.steps[first_step:], *(step for step in self.recalled_steps if not step.sinkhole)]
        self._examine_on_base(doers(steps, box.registries))

    def wake(self, box: BoxRunner) -> None:
        first_step = len(box.steps)
        reports = self._recalled | self._carried_on
        self._progress = {package: report.progress for package, report in reports.items() if report.progress}
        if self._examined:
            box.enter(self._project_id)
            others = self._with_previous(examined.package for examined in self._examined)
            self._progress |= wake_packages(box, self._new, others, self._progress)
        subjects = [(package.name, progress) for package, progress in self._progress.items()]
        for record in left_asleep(subjects, box.wake_budget):
            box.skip(record)
        for step in (*box.steps[first_step:], *self.recalled_steps):
            if step.phase is Phase.WAKE and len(step.packages) == 1:
                self._woken_steps[step.packages[0]].append(step)

    def wake_old_versions(self, old_box: BoxRunner) -> None:
        """Wake the old version of each package that did something when it was woken."""
        old_box.enter(self._project_id)
        ecosystem, woken = self._project_id.ecosystem, self._woken_steps
        if old_versions := self._examine_on_base([name for name, steps in woken.items() if acting_calls(steps)]):
            self._old_versions |= compare_with_old_versions(old_box, ecosystem, self._old, old_versions, woken)

    def keep_reports(self, old_box: BoxRunner, box: BoxRunner, *, may_share: bool, is_cut_short: bool) -> None:
        """Keep a report of each package that was examined, and whose own steps hold all that it did."""
        on_head, on_base = OwnSteps(box.steps, box.registries), OwnSteps(old_box.steps, old_box.registries)
        is_base_whole = old_box.seen().sound and old_box.wake_budget.left(following_up=True) > 0
        reports = {}
        for examined in self._examined:
            package, progress = examined.package, self._progress.get(examined.package)
            is_finished = not progress or not progress.is_cut_short
            is_usable = is_finished or (progress and progress.can_be_carried_on)
            if is_usable and not examined.reason and (steps := on_head.of(package.name)) is not None:
                earlier = self._carried_on[package].steps if package in self._carried_on else ()
                replaced = self._replaced_report(package, on_base) if is_base_whole and is_finished else None
                reports[package] = PackageReport(
                    modules=examined.modules, steps=(*earlier, *steps), progress=progress, replaced=replaced
                )
        if self._reports:
            self._reports.keep(reports, may_share=may_share, is_cut_short=is_cut_short)

    def _replaced_report(self, package: Package, on_base: OwnSteps) -> ReplacedReport | None:
        """Return what the package's old version did, if it was run and would do the same in any repository."""
        examined = self._examined_on_base.get(self._predecessors[package]) if package in self._predecessors else None
        release, steps = self._replaced_release(package), on_base.of(package.name)
        if not examined or examined.reason or not release or steps is None or self._old.runs_own_code:
            return None
        return ReplacedReport(release=release, steps=steps, seen=self._old_versions.get(package.name))

    def _replaced_release(self, package: Package) -> str:
        return self._old.release(self._predecessors[package]) if package in self._predecessors else ""

    def _recall_replaced(self) -> None:
        """Take up the reports of old versions. Versions of one name are compared together, so all must have one."""
        fitting = {
            package: report.replaced
            for package, report in self._recalled.items()
            if report.replaced and report.replaced.release == self._replaced_release(package)
        }
        lacking = {package.name for package in self._fresh if package not in fitting}
        self._replaced = {package.name: report for package, report in fitting.items() if package.name not in lacking}
        self._old_versions = {name: report.seen for name, report in self._replaced.items() if report.seen}

    def _as_changed(self, examined: Examined) -> ChangedPackage:
        package, progress = examined.package, self._progress.get(examined.package)
        on_base = self._examined_on_base.get(self._predecessors[package]) if package in self._predecessors else None
        return ChangedPackage(
            examined=examined,
            previous=self._previous(package),
            lacks_previous=bool(on_base and on_base.reason),
            is_published=self._new.is_published(package),
            woken=progress.extent if progress and (progress.tasks or not examined.reason) else "not",
            old=self._old_versions.get(package.name) if package in self._predecessors else None,
        )

    def _examine_on_base(self, names: Collection[str]) -> list[Package]:
        unchanged = set(names).difference(package.name for package in self._fresh)
        wanted = set(names).difference(self._replaced)
        packages = [package for package in self._fresh if package.name in wanted]
        packages += [package for package in self._new.packages if package.name in unchanged]
        old_versions = list(dict.fromkeys(filter(None, map(self._predecessors.get, packages))))
        if unseen := [package for package in old_versions if package not in self._examined_on_base]:
            self._examined_on_base |= {examined.package: examined for examined in self._old.examine(unseen)}
        return old_versions

    def _with_previous(self, packages: Iterable[Package]) -> dict[Package, str | None]:
        return {each: self._previous(each) for each in packages}

    def _previous(self, package: Package) -> str | None:
        return self._predecessors[package].version if package in self._predecessors else None
