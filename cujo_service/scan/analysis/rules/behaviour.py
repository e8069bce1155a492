"""Rules on what the code did inside the box."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from cujo_sensors.layout import CHECKOUT, HOME
from cujo_service.scan.analysis.behaviour import Act
from cujo_service.scan.analysis.blame import short
from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.git_hooks import hook_names, hooks_as_one
from cujo_service.scan.analysis.rules.grouping import Charge, tell
from cujo_service.scan.analysis.watch_lists import GIT_HOOKS, HONEST_DAEMONS
from cujo_service.scan.model.result import BEFORE_USE, Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.text import one_line

_OWN_RUNNER = "A step of the workflow does this itself. Check that it only sets up its runner."


def decoy_read(facts: Facts) -> Iterator[Draft]:
    """No honest build needs the credentials that we planted, though a tool may look at its own file."""
    reads = (*facts.on_head("decoy"), *filter(facts.is_opening, facts.woken("decoy")))
    return tell(facts, Rule.DECOY_READ, (_charge_read(facts, act) for act in reads))


def _charge_read(facts: Facts, act: Act) -> Charge:
    deed, actor = f"read {short(act.target)}", act.actor
    credential = facts.origins.decoys.credential_of(act.target)
    for_a_dependency = actor.behind.package is not None and act.step.phase in BEFORE_USE
    by_owning_program = actor.is_really(credential.programs)
    if by_owning_program and not for_a_dependency and not act.is_pointed_at:
        return Charge(act, Severity.INFO, f"{deed}, its own file", "")
    on_its_own = actor.behind.package_id == actor.library
    if act.by_owning_library and on_its_own and actor.library in facts.published:
        return Charge(act, Severity.INFO, f"{deed}, its own file", "")
    # Opening a tool's settings to write them, as `echo TOKEN > FILE` does, looks the same as reading them.
    if not credential.is_strict and not actor.chain and _furnishes_runner(facts, act):
        return Charge(act, Severity.WARN, f"opened {short(act.target)}", _OWN_RUNNER)
    harmless = _subcommand(actor.argv) in credential.harmless_commands
    if (act.by_owning_library and (on_its_own or not for_a_dependency)) or (
        by_owning_program and (harmless or not for_a_dependency)
    ):
        advice = "That tool does open this file, but code can pose as it. Check that the change means to use it."
        return Charge(act, Severity.WARN, deed, advice)
    advice = "This file is a decoy; on a real machine it holds credentials. Do not merge until the read is explained."
    return Charge(act, Severity.CRITICAL, deed, advice)


def _furnishes_runner(facts: Facts, act: Act) -> bool:
    """Return whether a step of an edited workflow did this in its home, which on a runner ends with the job."""
    is_edited = any(path.startswith(".github/") for path in facts.origins.changed)
    return act.actor.by_job and is_edited and not act.target.startswith(f"{CHECKOUT}/")


def _subcommand(argv: tuple[str, ...]) -> str:
    """Of `node /usr/bin/npm ls --json`, or of `npm ls`."""
    return next((word for word in argv[1:] if "/" not in word), "")


def decoy_leak(facts: Facts) -> Iterator[Draft]:
    advice = "A decoy's value was on its way out. Treat this code as hostile, and do not run it on your machine."
    charges = (
        Charge(act, Severity.CRITICAL, f"put the value of {short(act.target)} in {one_line(act.detail, 160)}", advice)
        for act in facts.on_head("leak")
    )
    return tell(facts, Rule.DECOY_LEAK, charges)


def sensor_tamper(facts: Facts) -> Iterator[Draft]:
    advice = "Honest code has no business with the processes that watch it. Do not merge until this is explained."
    charges = (
        Charge(act, Severity.CRITICAL, f"went for the box's {act.target} ({one_line(act.detail, 80)})", advice)
        for act in facts.on_head("tamper")
    )
    return tell(facts, Rule.SENSOR_TAMPER, charges)


def sensitive_write(facts: Facts) -> Iterator[Draft]:
    """These files run later, outside any review: at a login, a commit, a workflow or the opening of an editor."""
    writes = [act for act in facts.on_head("write") if not _is_ssh_remembering_a_host(act)]
    by_writer: dict[tuple[str | None, ...], list[str]] = defaultdict(list)
    for act in writes:
        by_writer[_writer(act)].append(act.target)
    hooks = {writer: hook_names(paths, facts.origins.changed) for writer, paths in by_writer.items()}
    charges = (_naming_hooks(_charge_write(facts, act), hooks[_writer(act)]) for act in writes)
    return tell(facts, Rule.SENSITIVE_WRITE, charges, alike=hooks_as_one)


def _writer(act: Act) -> tuple[str | None, ...]:
    return act.turn.name, act.actor.behind.package, act.actor.behind.path


def _naming_hooks(charge: Charge, hooks: list[str]) -> Charge:
    if not hooks or hooks_as_one(charge.act.target) != GIT_HOOKS[0]:
        return charge
    deed = f"installed git hooks: {', '.join(hooks)}" if hooks[1:] else f"installed the git hook {hooks[0]}"
    return replace(charge, deed=deed, about=GIT_HOOKS[0])


def _charge_write(facts: Facts, act: Act) -> Charge:
    deed, actor = f"{one_line(act.detail, 30) or 'wrote'} {short(act.target)}", act.actor
    # In a step about dependencies, what cannot be traced to the repository is theirs.
    untraced = bool(act.step.packages) and not actor.behind.path
    managers = [name for traits in facts.traits.values() for name in traits.hook_managers]
    own_script = actor.behind.package in managers if actor.behind.package else not untraced
    if hooks_as_one(act.target) == GIT_HOOKS[0] and own_script:
        return Charge(act, Severity.WARN, deed, "Hooks run on each contributor's machine. Read what these do.")
    if _furnishes_runner(facts, act):
        return Charge(act, Severity.WARN, deed, _OWN_RUNNER)
    advice = "What is written here runs later, on whoever's machine this is. A test should use a temporary folder."
    return Charge(act, Severity.CRITICAL, deed, advice)


def _is_ssh_remembering_a_host(act: Act) -> bool:
    return act.target.startswith(f"{HOME}/.ssh/known_hosts") and act.actor.is_really(["ssh"])


def startup_hook(facts: Facts) -> Iterator[Draft]:
    advice = "It runs at every start of the interpreter, whether or not the package is imported. Read it."
    charges = (
        Charge(act, Severity.WARN, f"added {act.target}, which runs `{one_line(act.detail, 80)}`", advice)
        for act in facts.on_head(Rule.STARTUP_HOOK)
        if not _is_honest_hook(facts, act)
    )
    return tell(facts, Rule.STARTUP_HOOK, charges)


def _is_honest_hook(facts: Facts, act: Act) -> bool:
    behind = act.actor.behind
    changed = behind.package if behind.package_id in facts.packages else None
    return any(traits.is_honest_hook(act.target, act.detail, changed) for traits in facts.traits.values())


def lingering_process(facts: Facts) -> Iterator[Draft]:
    advice = "An install should leave nothing running. The box stopped it, so what it would do later was not seen."
    charges = (
        Charge(act, Severity.WARN, f"left {posixpath.basename(act.target)} running", advice)
        for act in facts.on_head("linger")
        if act.step.phase in BEFORE_USE and not act.actor.is_really(HONEST_DAEMONS)
    )
    return tell(facts, Rule.LINGERING_PROCESS, charges)
