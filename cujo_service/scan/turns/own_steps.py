"""Tells which package did what, among the steps of a box that ran several."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from cujo_service.scan.analysis.started import programs_started
from cujo_service.scan.model.observations import StepSeen
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.host_names import matches


class OwnSteps:
    """The steps in which each package, alone, did something."""

    def __init__(self, steps: Sequence[StepSeen], registries: Collection[str]) -> None:
        self._own: dict[str, list[StepSeen]] = defaultdict(list)
        for step in steps:
            # That a repeat in the sinkhole did nothing is evidence too.
            is_repeat = step.sinkhole and step.phase is not Phase.WAKE
            if len(step.packages) == 1 and (is_repeat or _is_eventful(step, registries)):
                self._own[step.packages[0]].append(step)
            elif step.phase is Phase.INSTALL:
                for name, share in _hook_shares(step):
                    self._own[name].append(share)
        self._unclear = {name for step in steps if step.report.cuts for name in step.packages}
        for step in steps:
            repeated = (_deeds(each, registries) for name in step.packages for each in self._own[name])
            if _deeds(step, registries).difference(*repeated):
                self._unclear.update(step.packages)

    def of(self, name: str) -> tuple[StepSeen, ...] | None:
        """Return a package's steps, or None if they may not hold all that it did."""
        return None if name in self._unclear else tuple(self._own[name])


def doers(steps: Sequence[StepSeen], registries: Collection[str]) -> set[str]:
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
