"""The packages that one folder gains. Before a bump is blamed, its old version gets the same in base's box."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from cujo_service.scan.analysis.started import programs_started
from cujo_service.scan.ecosystems.interface import Resolution
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import ChangedPackage, OldVersionSeen, StepSeen
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.host_names import matches
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.old_versions import acting_calls, compare_with_old_versions
from cujo_service.scan.turns.package_reports import PackageReport, PackageReports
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
        self._old_versions: dict[str, OldVersionSeen] = {}
        # Of a package whose waking an earlier scan cut short, only that waking is recalled, and the rest runs again.
        self._carried_on: dict[Package, PackageReport] = {}
        self._recalled: dict[Package, PackageReport] = {}

    @property
    def is_impartial(self) -> bool:
        """Nothing of the repository's ran for these, so what they did holds for any repository."""
        return bool(self._reports and self._reports.is_impartial)

    @property
    def is_cut_short(self) -> bool:
        return any(progress.is_cut_short for progress in self._progress.values())

    @property
    def uses_cache(self) -> bool:
        return bool(self._recalled or self._carried_on)

    @property
    def recalled_steps(self) -> list[StepSeen]:
        return [step for report in (self._recalled | self._carried_on).values() for step in report.steps]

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
        unknown = [package for package in fresh[:MAX_PACKAGES] if package not in self._recalled]
        self._examined = self._new.examine(unknown) if unknown else []
        self._results = {examined.package: examined for examined in self._examined}
        self._results |= {package: Examined(package, modules=kept.modules) for package, kept in self._recalled.items()}
        too_many = f"more than {MAX_PACKAGES:,} packages changed"
        self._results |= {package: Examined(package, too_many) for package in fresh[MAX_PACKAGES:]}
        steps = [*box.steps[first_step:], *(step for step in self.recalled_steps if not step.sinkhole)]
        self._examine_on_base(_doers(steps, box.registries))

    def wake(self, old_box: BoxRunner, box: BoxRunner) -> None:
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
        woken: dict[str, list[StepSeen]] = defaultdict(list)
        for step in (*box.steps[first_step:], *self.recalled_steps):
            if step.phase is Phase.WAKE and len(step.packages) == 1:
                woken[step.packages[0]].append(step)
        old_box.enter(self._project_id)
        if old_versions := self._examine_on_base([name for name, steps in woken.items() if acting_calls(steps)]):
            ecosystem = self._project_id.ecosystem
            self._old_versions = compare_with_old_versions(old_box, ecosystem, self._old, old_versions, woken)

    def keep_reports(self, box: BoxRunner, *, may_share: bool, is_cut_short: bool) -> None:
        """Keep a report of each package that was examined, and whose own steps hold all that it did."""
        own: dict[str, list[StepSeen]] = defaultdict(list)
        eventful = [step for step in box.steps if _is_eventful(step, box.registries)]
        for step in eventful:
            if len(step.packages) == 1:
                own[step.packages[0]].append(step)
            elif step.phase is Phase.INSTALL:
                for name, share in _hook_shares(step):
                    own[name].append(share)
        unclear: set[str] = set()
        for step in eventful:
            repeated = (_deeds(each, box.registries) for name in step.packages for each in own[name])
            if _deeds(step, box.registries).difference(*repeated):
                unclear.update(step.packages)
        unclear.update(name for step in box.steps if step.report.cuts for name in step.packages)
        reports = {}
        for examined in self._examined:
            package, progress = examined.package, self._progress.get(examined.package)
            is_usable = not progress or not progress.is_cut_short or progress.can_be_carried_on
            if is_usable and not examined.reason and package.name not in unclear:
                earlier = self._carried_on[package].steps if package in self._carried_on else ()
                steps = (*earlier, *own[package.name])
                reports[package] = PackageReport(modules=examined.modules, steps=steps, progress=progress)
        if self._reports:
            self._reports.keep(reports, may_share=may_share, is_cut_short=is_cut_short)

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
        packages = [package for package in self._fresh if package.name in names]
        packages += [package for package in self._new.packages if package.name in unchanged]
        old_versions = list(dict.fromkeys(filter(None, map(self._predecessors.get, packages))))
        if unseen := [package for package in old_versions if package not in self._examined_on_base]:
            self._examined_on_base |= {examined.package: examined for examined in self._old.examine(unseen)}
        return old_versions

    def _with_previous(self, packages: Iterable[Package]) -> dict[Package, str | None]:
        return {each: self._previous(each) for each in packages}

    def _previous(self, package: Package) -> str | None:
        return self._predecessors[package].version if package in self._predecessors else None


def _doers(steps: Sequence[StepSeen], registries: Collection[str]) -> set[str]:
    """The packages that may have done something. Those of a batch that did have had a step of their own since."""
    alone = {step.packages[0] for step in steps if len(step.packages) == 1}
    eventful = (step for step in steps if _is_eventful(step, registries))
    return {name for step in eventful for name in step.packages if name in alone or not step.is_batch}


def _hook_shares(step: StepSeen) -> Iterator[tuple[str, StepSeen]]:
    """A shared step, cut down to each start-up hook in it. A hook lies in the folder of the package that ships it."""
    for event in step.report.events:
        owners = [name for name in step.packages if event.kind == "startup-hook" and f"/{name}/" in event.target]
        if len(owners) == 1:
            report = step.report.model_copy(update={"events": (event,), "files": (), "gateway": (), "output": ""})
            yield owners[0], step.model_copy(update={"packages": tuple(owners), "report": report})


def _is_eventful(step: StepSeen, registries: Collection[str]) -> bool:
    return bool(_deeds(step, registries) or programs_started(step))


def _deeds(step: StepSeen, registries: Collection[str]) -> set[str]:
    """All that the step touched, but for reading from where it may."""
    targets = [*(event.target for event in step.report.events), *(row.host for row in step.report.gateway)]
    writes = {row.request for row in step.report.gateway if row.cause == "write"}
    return writes | {target for target in targets if not matches(target, (*registries, *step.hosts))}
