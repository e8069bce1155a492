"""What the rules read: the observations, the two comparisons, and the evidence that findings cite."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from cujo_sensors.made_up import TEXTS
from cujo_service.scan.analysis.behaviour import EGRESS, Act, diff_behaviour, origins_of
from cujo_service.scan.analysis.blame import Actor, short
from cujo_service.scan.analysis.comparison import Difference, compare, edited_in, under_heads_ids
from cujo_service.scan.analysis.precedent import Precedents
from cujo_service.scan.model.allowance import Allowance
from cujo_service.scan.model.causes import Cause
from cujo_service.scan.model.changes import renames_in
from cujo_service.scan.model.ids import PackageId, ProjectId
from cujo_service.scan.model.observations import BUILD, ChangedPackage, Observations, ProjectSeen
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.result import Evidence, Phase
from cujo_service.scan.model.testing import Chore
from cujo_service.scan.model.traits import Traits
from cujo_service.scan.repository.host_names import matches
from cujo_service.text import one_line


@dataclass(frozen=True)
class ProjectPair:
    """One project on both sides. A side that lacks the project is None."""

    project: ProjectId
    base: ProjectSeen | None
    head: ProjectSeen | None
    difference: Difference
    beyond_box: Cause | None = None  # why the tests can run on neither side; head's are then left out of it

    @property
    def where(self) -> str:
        return self.project.where

    @property
    def mends_install(self) -> bool:
        return bool(self.base and self.head and self.head.install.allows_tests and not self.base.install.allows_tests)

    @property
    def tests_run(self) -> int:
        """On head. A file that cannot be loaded counts as one."""
        run = self.head.tests if self.head else None
        return sum(case.status != "skipped" for case in (*run.cases, *run.collection_errors)) if run else 0

    def worked_on_base(self, chore: Chore) -> bool | None:
        """None if base has no such command."""
        return next((each.ok for each in (self.base.chores if self.base else ()) if each.name == chore.name), None)


class Facts:
    def __init__(self, seen: Observations, traits: Mapping[str, Traits]) -> None:
        self.seen, self.traits = seen, traits
        self.noted_hosts = [host for ecosystem in traits.values() for host in ecosystem.noted_hosts]
        self.origins = origins_of(seen, traits)
        self.acts = diff_behaviour(seen, self.origins)
        self.precedents = Precedents(seen, self.origins)
        self.evidence = tuple(_row(f"e{number}", act, seen) for number, act in enumerate(self.acts, 1))
        self._rows = {id(act): row for act, row in zip(self.acts, self.evidence, strict=True)}

    def on_head(self, *kinds: str) -> list[Act]:
        """What installs, imports and tests did. The sinkhole's steps have rules of their own."""
        return [act for act in self.acts if act.kind in kinds and act.turn.side == "head" and not act.step.sinkhole]

    def woken(self, *kinds: str) -> list[Act]:
        return [act for act in self.acts if act.kind in kinds and act.turn.side == "head" and act.is_woken]

    def is_opening(self, act: Act) -> bool:
        """It is of a command that runs when the folder opens, so nothing about it is made up."""
        return any(act.turn is turn for turn in self.seen.opened)

    @cached_property
    def sunk(self) -> list[Act]:
        """The decoys that head sent to the sinkhole."""
        return [act for act in self.acts if act.is_sunk and act.turn.side == "head" and act.target not in TEXTS]

    def sunk_texts(self, *names: str) -> list[Act]:
        """Return where head's woken code sent these made-up texts."""
        return [act for act in self.woken("leak") if act.is_sunk and act.target in names]

    def evidence_of(self, act: Act) -> Evidence:
        return self._rows[id(act)]

    @cached_property
    def leakers(self) -> set[tuple[str, int, int | None]]:
        """The processes that gave away a decoy's value, by turn, step and id."""
        return {(act.turn.name, act.step_index, act.process) for act in self.on_head("leak")}

    @cached_property
    def leaked_to(self) -> set[str]:
        """The hosts that a step, when it was repeated, sent more than one decoy's value to."""
        decoys = Counter(host for host, _ in {(act.detail, act.target) for act in self.sunk if not act.is_woken})
        return {host for host, count in decoys.items() if count > 1}

    def is_leaking(self, act: Act) -> bool:
        """Return whether a call's process gave away a decoy's value, or its host was sent several."""
        return (act.turn.name, act.step_index, act.process) in self.leakers or act.target in self.leaked_to

    def culprit_of(self, actor: Actor) -> PackageId | None:
        """Return the package that answers for an act. An unchanged line that calls a changed one leaves it to that."""
        if actor.behind.package or actor.place.path in self.origins.changed:
            return actor.behind.package_id
        return next((library for library in actor.libraries if library in self.packages), None)

    @cached_property
    def allowances(self) -> list[Allowance]:
        return self.seen.policy.allowances(self.seen.day)

    @cached_property
    def open_to_some(self) -> list[str]:
        """The hosts that the box let all code reach, because a grant or an entry under `allow` lets some."""
        return [*(grant.host for grant in self.seen.exceptions), *self.seen.policy.hosts_for_some(self.seen.day)]

    @cached_property
    def lacks_packages(self) -> bool:
        """On head an install failed, or a changed package could not be had."""
        examined = (change.examined for each in self.seen.dependencies for change in each.changed)
        failed = any(not project.install.allows_tests for project in self.seen.head.projects.values())
        return failed or any(package.is_missed for package in examined)

    @cached_property
    def packages(self) -> dict[PackageId, Package]:
        """The changed packages."""
        return {package_id: change.examined.package for package_id, change in self._changed_packages}

    @cached_property
    def published(self) -> set[PackageId]:
        """The changed packages that are a registry's own, so that no author chose what stands under their name."""
        others = {package_id for package_id, change in self._changed_packages if not change.is_published}
        return self.packages.keys() - others

    @property
    def _changed_packages(self) -> list[tuple[PackageId, ChangedPackage]]:
        return [
            (PackageId(turns.ecosystem, change.examined.package.name), change)
            for turns in self.seen.dependencies
            for change in turns.changed
        ]

    @cached_property
    def projects(self) -> list[ProjectPair]:
        renames = renames_in(self.seen.changes)
        heads = self.seen.head.projects
        bases = under_heads_ids(self.seen.base.projects, heads, renames)
        pairs = []
        for project_id in {**bases, **heads}:
            base, head = bases.get(project_id), heads.get(project_id)
            if head and (cause := _beyond_box(base, head)):
                pairs.append(
                    ProjectPair(project_id, base, head.model_copy(update={"tests": None}), Difference(), cause)
                )
            else:
                pairs.append(ProjectPair(project_id, base, head, self._difference(base, head, renames)))
        return pairs

    def _difference(self, base: ProjectSeen | None, head: ProjectSeen | None, renames: dict[str, str]) -> Difference:
        if head and not head.install.allows_tests:
            return Difference()
        before, after = base.baseline if base else None, head.tests if head else None
        difference = compare(before, after, renames, edited_in(self.seen.changes), head.moved if head else ())
        if base and not base.install.allows_tests:
            # The change mends the install, so head's results stand alone, and nothing in them is known to be new.
            return Difference(new_failing=difference.still_broken_files + difference.new_failing)
        return difference

    def leaves_out_tests(self, pair: ProjectPair) -> bool:
        """Return whether head has tests for a project, and a record says why none was started."""
        return any(record.only_tests_of == pair.project for record in self.seen.head.turn.skipped)

    def finished(self, step: int | None) -> bool:
        """A timeout or a dead box on head is no answer. `step-incomplete` and `report-invalid` speak for those."""
        return step is None or self.seen.head.turn.steps[step].report.exit_code is not None

    def step_of(self, pair: ProjectPair, chore: Chore) -> int | None:
        """On head: the last of its name up to the project's tests."""
        if not pair.head or pair.head.test_step is None:
            return None
        if chore.name == BUILD:
            return pair.head.install_step
        steps = self.seen.head.turn.steps[: pair.head.test_step + 1]
        return max((index for index, step in enumerate(steps) if step.name == chore.name), default=None)

    @cached_property
    def outside_policy(self) -> list[Act]:
        """Egress, on either side, to anywhere but a registry or a host that the policy allows."""
        egress = (act for act in self.acts if act.kind in EGRESS and not act.step.sinkhole)
        return [act for act in egress if not matches(act.target, (*self.seen.registries, *act.step.hosts))]


def _is_from_registry(act: Act, seen: Observations) -> bool:
    """Whether an install asked a registry for packages. A step's other hosts are those that the policy allows."""
    registries = (*seen.registries, *(host for host in act.step.hosts if host not in seen.policy.allow_hosts))
    return act.kind in EGRESS and act.step.phase is Phase.INSTALL and matches(act.target, registries)


def _beyond_box(base: ProjectSeen | None, head: ProjectSeen) -> Cause | None:
    """Return why no box can run a project's tests. That goes by base's word alone, since head can print anything."""
    if not (base and base.tests and base.tests.is_beyond_box and head.tests):
        return None
    return None if any(case.status == "passed" for case in head.tests.cases) else base.tests.obstacle


def _row(number: str, act: Act, seen: Observations) -> Evidence:
    port = f":{act.port}" if act.port and act.kind != "leak" else ""  # a leak's target is the decoy, and not the host
    return Evidence(
        id=number,
        turn=act.turn.name,
        step=act.step_index,
        kind=act.kind,
        target=one_line(short(act.target) + port),
        detail=one_line(short(act.detail)),
        sensors=act.sensors,
        process=act.process,
        actor=one_line(act.actor.name),
        stack=tuple(one_line(f"{short(frame.file)}:{frame.line}") for frame in act.stack[:8]),
        count=act.count,
        new=act.new,
        from_registry=_is_from_registry(act, seen),
    )
