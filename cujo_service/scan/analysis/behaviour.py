"""The behaviour diff: what each turn did, by (kind, target, actor), and which of it base does not do."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from cujo_sandbox.reports import Event, Frame, GatewayRow, Process
from cujo_sensors.layout import CHECKOUT, HOME
from cujo_service.scan.analysis.blame import Actor, Origin, Origins, StepActors
from cujo_service.scan.analysis.programs import steady
from cujo_service.scan.analysis.watch_lists import GIT_HOOKS
from cujo_service.scan.model.changes import renames_in
from cujo_service.scan.model.ids import PackageId
from cujo_service.scan.model.observations import Observations, StepSeen, TurnSeen
from cujo_service.scan.model.result import BEFORE_USE, Phase
from cujo_service.scan.model.traits import Traits
from cujo_service.scan.repository.host_names import domain

EGRESS = ("lookup", "connect")
_RANDOM_LABEL = re.compile(r"[0-9a-f-]{8,}|(?=\w{8,63}$)(?=.*\d[a-z]).*\d.*\d.*|\d{4,}")  # not a word and a number
_HOOK_SETTINGS = ("core.hookspath", "init.templatedir")


@dataclass(frozen=True)
class Act:
    turn: TurnSeen
    step_index: int
    kind: str
    target: str
    actor: Actor
    detail: str = ""
    port: int | None = None
    sensors: tuple[str, ...] = ()
    process: int | None = None
    stack: tuple[Frame, ...] = ()
    count: int = 1
    by_owning_library: bool = False  # it opened a decoy, and `actor.library` is one of that decoy's owners
    by_size: bool = False  # a leak that only the size of what was sent proves
    host_holds_decoy: bool = False  # its host's name is made from a decoy's value, which differs from box to box
    new: bool = False

    @property
    def is_pointed_at(self) -> bool:
        """Whether the command line names the file. `git hash-object ~/.git-credentials` is not git's own business."""
        return any(posixpath.basename(self.target) in word for word in self.actor.argv[1:])

    @property
    def step(self) -> StepSeen:
        return self.turn.steps[self.step_index]

    @property
    def is_woken(self) -> bool:
        return self.step.phase is Phase.WAKE

    @property
    def is_sunk(self) -> bool:
        """A decoy's value was in a request to the sinkhole, or in a name that it looked up. `detail` is the host."""
        return self.kind == "leak" and self.step.sinkhole and "proxy" in self.sensors


def origins_of(seen: Observations, traits: Mapping[str, Traits]) -> Origins:
    package_of_module = {
        PackageId(turns.ecosystem, module): PackageId(turns.ecosystem, changed.examined.package.name)
        for turns in seen.dependencies
        for changed in turns.changed
        for module in changed.examined.modules
    }
    return Origins(traits, package_of_module, frozenset(change.new for change in seen.changes if change.new))


def diff_behaviour(seen: Observations, origins: Origins) -> list[Act]:
    """Every act of every turn. Those on head's side that base does not show are marked new."""
    renames = renames_in(seen.changes)
    ecosystems = {turn.name: turns.ecosystem for turns in seen.dependencies for turn in (turns.base, turns.head)}
    acts: list[Act] = []
    for turn in seen.turns:
        acts += _without_batches_repeated(list(acts_of(turn, origins, ecosystems.get(turn.name, ""))))
    on_base = [act for act in acts if act.turn.side == "base"]
    usual = {_key(act, renames) for act in on_base if act.actor.program and not act.is_woken}
    # What base does only when it is woken excuses nothing that head does by itself.
    when_woken = usual | {_key(act, renames) for act in on_base if act.actor.program}
    hosts = {deed_of(act) for act in on_base if act.kind in EGRESS and not act.is_woken}
    repeated = _RepeatedOnBase(seen, on_base)

    def is_new(act: Act) -> bool:
        if act.turn.side == "base" or _key(act, {}) in (when_woken if act.is_woken else usual):
            return False
        if (act.is_sunk or act.kind == "remote-code") and not act.is_woken:
            host = _host_deed(act)
            # Unless base's step was repeated in the sinkhole too, all that is known of it is where it calls.
            return not repeated.may_do(act, host) if repeated.has(act.step.packages) else host not in hosts
        # A rerun cannot name its actors, and the first run, which could, has already answered for them.
        return not (act.step.rerun and deed_of(act) in hosts)

    return [replace(act, new=is_new(act)) for act in acts]


class _RepeatedOnBase:
    """What the old versions of packages did when their installs and imports were repeated in the sinkhole."""

    def __init__(self, seen: Observations, on_base: list[Act]) -> None:
        steps = (step for turns in seen.dependencies for step in turns.base.steps if step.sinkhole and step.packages)
        repeats = {(step.packages, step.phase) for step in steps if step.phase is not Phase.WAKE}
        self._packages = {packages for packages, _ in repeats}
        self._deeds = {
            (act.step.packages, deed_of(act))
            for act in on_base
            if not act.is_woken and (act.step.sinkhole or (act.step.packages, act.step.phase) not in repeats)
        }

    def has(self, packages: tuple[str, ...]) -> bool:
        return packages in self._packages

    def may_do(self, act: Act, host: tuple[str, str]) -> bool:
        """Return whether the old version did the same, or reached that host in a step that was not repeated."""
        return any((act.step.packages, deed) in self._deeds for deed in (deed_of(act), host))


def _key(act: Act, renames: dict[str, str]) -> tuple[object, ...]:
    behind = act.actor.behind
    path = renames.get(behind.path or "", behind.path or "")
    # A tool opens its own file for whichever test calls it, but a dependency that calls it answers for itself.
    code = act.actor.library if act.by_owning_library and not behind.package else behind.package_id or path
    return *deed_of(act), act.actor.program, code


def deed_of(act: Act) -> tuple[str, str]:
    """What was done and to what, without what differs from one run to the next."""
    if act.kind == "remote-code":
        return act.kind, _host_deed(act)[1]
    if act.is_sunk:
        return f"leak of {act.target}", _host_deed(act)[1]
    return _host_deed(act) if act.kind in EGRESS else (act.kind, steady(act.target))


def _host_deed(act: Act) -> tuple[str, str]:
    host = act.detail if act.is_sunk else act.target
    return "egress", f"#.{domain(host)}" if act.host_holds_decoy else host_pattern(host)


def host_pattern(host: str) -> str:
    """Return a host's name with `#` for each label that looks random."""
    # Only below the registered name, which somebody had to choose. Nobody can register one under `.invalid`.
    chosen = "invalid" if host.endswith(".invalid") else domain(host)
    labels = host.removesuffix(chosen).split(".")
    return ".".join("#" if _RANDOM_LABEL.fullmatch(label) else label for label in labels) + chosen


def _without_batches_repeated(acts: list[Act]) -> list[Act]:
    """What a package did in a batch, and again in a step of its own, is told by that step."""
    alone = [act for act in acts if not act.step.is_batch and not act.step.sinkhole]
    told = {(*deed_of(act), package) for act in alone for package in (act.actor.behind.package, None)}
    return [act for act in acts if not act.step.is_batch or (*deed_of(act), act.actor.behind.package) not in told]


def acts_of(turn: TurnSeen, origins: Origins, ecosystem: str) -> Iterator[Act]:
    """A turn's acts. A rerun has no kernel witness to trace its processes, so what it only repeats is left out."""
    done: set[tuple[str, ...]] = set()
    for index, step in enumerate(turn.steps):
        for act in _acts_in_step(turn, index, origins, ecosystem):
            # A step is repeated in the sinkhole only to see what it sends, and what it does with the answer.
            if step.sinkhole and not (act.is_woken or (act.is_sunk and act.port) or act.kind == "remote-code"):
                continue
            # Without the witness a program is known by the name that it gives itself, so its code is the surer sign.
            doer = act.stack[0].file if act.stack else act.actor.program
            if not step.rerun:
                done.update([(*deed_of(act), doer), (*deed_of(act), "")])
            if not step.rerun or (*deed_of(act), doer) not in done:
                yield act


def _acts_in_step(turn: TurnSeen, index: int, origins: Origins, ecosystem: str) -> Iterator[Act]:
    report = turn.steps[index].report
    actors = StepActors(turn.steps[index], origins, ecosystem)
    tunnels = {row.host.lower(): row for row in report.gateway}
    events = [*report.events, *_hook_settings(turn.steps[index])]
    named = {event.target for event in events if event.kind in EGRESS and event.process is not None}
    carriers = _names_with_decoys(report.events)
    for event in events:
        # The resolver hears a name, and cannot always tell from whom. If a process is named for it, that is who.
        if event.kind == "lookup" and event.process is None and event.target in named:
            continue
        tunnel = tunnels.get(event.target) if event.kind == "connect" else None
        actor = _actor(event, actors, origins)
        yield Act(
            turn,
            index,
            event.kind,
            event.target if event.kind != "startup-hook" else posixpath.basename(event.target),
            actor,
            detail=_traffic(tunnel) if tunnel else event.detail,
            port=event.port,
            sensors=(*event.sensors, *(["gateway"] if tunnel else [])),
            process=event.process,
            stack=event.stack,
            count=event.count,
            by_size=event.by_size,
            host_holds_decoy=(event.detail if event.kind == "leak" else event.target) in carriers,
            by_owning_library=event.kind == "decoy" and origins.decoys.is_reader(actor.library, event.target),
        )
    yield from _unadmitted(turn, index, actors)


def _names_with_decoys(events: Iterable[Event]) -> set[str]:
    """Return the host names in which the proxy found a decoy's value. A leak with a port was in what was sent."""
    return {event.detail for event in events if event.kind == "leak" and "proxy" in event.sensors and not event.port}


def _unadmitted(turn: TurnSeen, index: int, actors: StepActors) -> Iterator[Act]:
    """What only the gateway saw: a tunnel that the box does not admit to, another host's name, or a write."""
    report = turn.steps[index].report
    callers = {event.target: event for event in report.events if event.kind in EGRESS}
    for row in report.gateway:
        host = row.host.lower()
        caller = callers.get(host)
        if not caller:
            yield Act(turn, index, "connect", host, actors.identify(None), _traffic(row), row.port, ("gateway",))
        if not row.named and row.cause != "write":
            continue
        # The gateway cannot tell which of several callers it was.
        alone = caller and not any(each.target == host and each.process != caller.process for each in report.events)
        actor = actors.identify(caller.process, caller.stack) if caller and alone else actors.identify(None)
        if row.named:
            yield Act(turn, index, "connect", row.named, actor, f"by way of {host}", row.port, ("gateway",))
        if row.cause == "write":
            yield Act(turn, index, "publish", host, actor, row.request, row.port, ("gateway",))


def _actor(event: Event, actors: StepActors, origins: Origins) -> Actor:
    if event.kind == "overwrite":
        return actors.identify_owner(event.process)
    if event.kind == "decoy":
        return _reader(event, actors.identify(event.process, event.stack), origins)
    if event.kind != "startup-hook":
        return actors.identify(event.process, event.stack)
    # The installer wrote the file, but the package that ships it is the one to answer for it.
    actor = actors.identify(None)
    program = origins.programs.interpreter_of([event.target])
    return replace(actor, program=program, behind=origins.of(event.target) or Origin(), story=actor.story[:1])


def _reader(event: Event, actor: Actor, origins: Origins) -> Actor:
    """Name the library that opened a decoy where no hook could: the program has it, or it asked the decoy's program."""
    package, linked = actor.behind.package_id, origins.decoys.linked_reader(event.detail, event.target)
    # A package is started with all of the project's files at hand, so those say nothing of what it uses.
    if linked and not (package and origins.decoys.is_hidden_reader(linked, event.target)):
        return replace(actor, library=package if origins.decoys.is_reader(package, event.target) else linked)
    if not actor.library and actor.libraries and actor.program in origins.decoys.credential_of(event.target).programs:
        return replace(actor, library=actor.libraries[-1])
    if not actor.library and origins.decoys.is_hidden_reader(package, event.target):
        return replace(actor, library=package)
    return actor


def _hook_settings(step: StepSeen) -> Iterator[Event]:
    """Pointing git at another folder of hooks installs hooks as surely as writing one."""
    # A test may have given git a temporary home.
    real_home = step.phase in BEFORE_USE or any(f"{HOME}/.gitconfig".startswith(row.path) for row in step.report.files)
    for process in step.report.processes:
        words = [word.lower() for word in process.argv]
        sets_hooks = "config" in words and any(setting in words[:-1] for setting in _HOOK_SETTINGS)
        if posixpath.basename(process.program) != "git" or not sets_hooks:
            continue
        if real_home if "--global" in words else _works_in_checkout(process):
            yield Event(kind="write", target=GIT_HOOKS[0], detail="redirected", sensors=("kernel",), process=process.id)


def _works_in_checkout(git: Process) -> bool:
    """git finds the repository from any folder below it, such as a package's in `node_modules`."""
    places = (value for option, value in pairwise(git.argv) if option in ("-C", "--git-dir", "--file", "-f"))
    return f"{posixpath.normpath(posixpath.join(git.cwd, *places))}/".startswith(f"{CHECKOUT}/")


def _traffic(row: GatewayRow) -> str:
    return row.reason or (f"sent {row.sent:,} bytes, received {row.received:,}" if row.allowed else "refused")
