"""The packages that one folder gains. Before a bump is blamed, its old version gets the same in base's box."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from cujo_service.scan.ecosystems.interface import Resolution
from cujo_service.scan.ecosystems.waking import WAKE_SECONDS, Woken
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import ChangedPackage, StepSeen
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.host_names import matches
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.package_reports import PackageReport, PackageReports
from cujo_service.scan.turns.predecessors import identity, predecessors
from cujo_service.scan.turns.waking import record_sleepers, wake_packages

MAX_PACKAGES = 3_000  # changed in one folder; the rest are listed as not examined
_ALARMING = ("decoy", "leak")  # of all that waking sets off, only these can count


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
        self._examined_on_base: set[Package] = set()
        self._examined: list[Examined] = []
        self._woken: list[Woken] = []
        self.recalled: dict[Package, PackageReport] = {}

    @property
    def is_impartial(self) -> bool:
        """Nothing of the repository's ran for these, so what they did holds for any repository."""
        return bool(self._reports and self._reports.is_impartial)

    @property
    def recalled_steps(self) -> list[StepSeen]:
        return [step for report in self.recalled.values() for step in report.steps]

    def examine(self, box: BoxRunner, use_cache: bool) -> list[ChangedPackage]:
        first_step, fresh = len(box.steps), self._fresh
        self.recalled = self._reports.recall() if self._reports and use_cache else {}
        unknown = [each for each in fresh[:MAX_PACKAGES] if each not in self.recalled]
        self._examined = self._new.examine(unknown) if unknown else []
        results = {each.package: each for each in self._examined}
        results |= {each: Examined(each, modules=report.modules) for each, report in self.recalled.items()}
        results |= {
            each: Examined(each, f"more than {MAX_PACKAGES:,} packages changed") for each in fresh[MAX_PACKAGES:]
        }
        steps = [*box.steps[first_step:], *(step for step in self.recalled_steps if not step.sinkhole)]
        self._examine_on_base(_doers(steps, box.registries))
        return [
            ChangedPackage(examined=results[each], previous=self._previous(each), is_published=self._is_published(each))
            for each in fresh
        ]

    def wake(self, old_box: BoxRunner, box: BoxRunner, deadline: float) -> None:
        first_step = len(box.steps)
        if self._examined:
            box.enter(self._project_id)
            others = self._with_previous(each.package for each in self._examined)
            self._woken = wake_packages(box, self._new, others, deadline - time.monotonic())
        record_sleepers(box, [*self._woken, *(each.woken for each in self.recalled.values() if each.woken)])
        old_box.enter(self._project_id)
        steps = [*box.steps[first_step:], *(step for step in self.recalled_steps if step.phase is Phase.WAKE)]
        alarming = (step for step in steps if any(each.kind in _ALARMING for each in step.report.events))
        if old_versions := self._examine_on_base({name for step in alarming for name in step.packages}):
            wake_packages(old_box, self._old, dict.fromkeys(old_versions), WAKE_SECONDS)

    def keep_reports(self, box: BoxRunner) -> None:
        """Of each package that was examined, and whose own steps hold all that it did."""
        own: dict[str, list[StepSeen]] = defaultdict(list)
        eventful = [step for step in box.steps if _deeds(step, box.registries)]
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
        woken = {each.subject.package: each for each in sorted(self._woken, key=lambda each: not each.summary)}
        reports = {
            each.package: PackageReport(modules=each.modules, steps=tuple(own[name]), woken=woken.get(name))
            for each in self._examined
            if not each.reason and (name := each.package.name) not in unclear
        }
        if self._reports:
            self._reports.keep(reports)

    def _examine_on_base(self, names: Collection[str]) -> list[Package]:
        unchanged = set(names).difference(package.name for package in self._fresh)
        packages = [package for package in self._fresh if package.name in names]
        packages += [package for package in self._new.packages if package.name in unchanged]
        old_versions = list(dict.fromkeys(filter(None, map(self._predecessors.get, packages))))
        if unseen := [each for each in old_versions if each not in self._examined_on_base]:
            self._old.examine(unseen)
            self._examined_on_base.update(unseen)
        return old_versions

    def _with_previous(self, packages: Iterable[Package]) -> dict[Package, str | None]:
        return {each: self._previous(each) for each in packages}

    def _is_published(self, package: Package) -> bool:
        return bool(self._new.release(package))

    def _previous(self, package: Package) -> str | None:
        return self._predecessors[package].version if package in self._predecessors else None


def _doers(steps: Sequence[StepSeen], registries: Collection[str]) -> set[str]:
    """The packages that may have done something. Those of a batch that did have had a step of their own since."""
    alone = {step.packages[0] for step in steps if len(step.packages) == 1}
    eventful = (step for step in steps if _deeds(step, registries))
    return {name for step in eventful for name in step.packages if name in alone or not step.is_batch}


def _hook_shares(step: StepSeen) -> Iterator[tuple[str, StepSeen]]:
    """A shared step, cut down to each start-up hook in it. A hook lies in the folder of the package that ships it."""
    for event in step.report.events:
        owners = [name for name in step.packages if event.kind == "startup-hook" and f"/{name}/" in event.target]
        if len(owners) == 1:
            report = step.report.model_copy(update={"events": (event,), "files": (), "gateway": (), "output": ""})
            yield owners[0], step.model_copy(update={"packages": tuple(owners), "report": report})


def _deeds(step: StepSeen, registries: Collection[str]) -> set[str]:
    """All that the step touched, but for reading from where it may."""
    targets = [*(event.target for event in step.report.events), *(row.host for row in step.report.gateway)]
    writes = {row.request for row in step.report.gateway if row.cause == "write"}
    return writes | {target for target in targets if not matches(target, (*registries, *step.hosts))}
