"""Tells a failure that the box caused from one that the author did. Each answer is a cause and its fix, or empty."""

import re

from cujo_service.scan.analysis.behaviour import Act
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules.egress import is_git_dependency, is_noted, way_to_allow
from cujo_service.scan.observations import TurnSeen
from cujo_service.scan.result import Phase

_NO_NETWORK = re.compile(
    r"Tunnel connection failed|ProxyError|Name or service not known|name resolution|gaierror|ENOTFOUND|EAI_AGAIN"
    r"|Could not resolve host|CONNECT tunnel failed|Network is unreachable|ENETUNREACH|fetch failed"
)
_NO_DATABASE = re.compile(r"(?i)\b(5432|3306|6379|27017)\b|could not connect to server|OperationalError")
_CAPS = {"disk": "disk space", "memory": "memory", "processes": "processes"}


def new_obstacle(facts: Facts, step: int | None, phase: Phase, failure: str) -> str:
    """Why something that works on base may fail on head through no fault of the change."""
    seen = facts.seen
    if cap := _cap(seen.head.turn, step):
        return cap
    offline = blames_network(failure)
    if (offline or phase is Phase.INSTALL) and (outage := _outage(seen.head.turn, step)):
        return outage
    for act in _refusals(facts, seen.head.turn, phase):
        if act.new and (is_noted(act) or is_git_dependency(act) or (offline and phase is not Phase.INSTALL)):
            return _refused(act)
    added = [path for path in seen.absent_on_head.submodules if path not in seen.absent_on_base.submodules]
    return _absent(added, seen.absent_on_head.lfs and not seen.absent_on_base.lfs)


def standing_obstacle(facts: Facts, step: int | None, phase: Phase, failure: str) -> str:
    """The likeliest reason why something works on neither side."""
    seen = facts.seen
    if cap := _cap(seen.head.turn, step):
        return cap
    if outage := _outage(seen.head.turn, step):
        return outage
    for act in _refusals(facts, seen.head.turn, phase):
        return _refused(act)
    if _NO_DATABASE.search(failure):
        return "It seems to need a database, and a box has none. Declare a `test` in `.cujo.yml` that does without one."
    return _absent(list(seen.absent_on_head.submodules), seen.absent_on_head.lfs)


def blames_network(failure: str) -> bool:
    """All that `new_obstacle` takes from a failure's text."""
    return bool(_NO_NETWORK.search(failure))


def _outage(turn: TurnSeen, step: int | None) -> str:
    for row in turn.steps[step].report.gateway if step is not None else ():
        if row.allowed and row.reason:
            return f"{row.host} is allowed, but {row.reason}. Scan again when it is back."
    return ""


def _cap(turn: TurnSeen, step: int | None) -> str:
    for cap in turn.steps[step].report.exhausted if step is not None else ():
        return f"The box ran out of {_CAPS[cap]}. If the project needs more, the operator can raise the cap."
    return ""


def _refusals(facts: Facts, turn: TurnSeen, phase: Phase) -> list[Act]:
    """A download that an install was refused may be missed only when the tests run."""
    granted = {exception.host for exception in facts.seen.exceptions}
    refused = (act for act in facts.outside_policy if act.turn is turn and act.target not in granted)
    return [act for act in refused if act.step.phase is phase or is_noted(act)]


def _refused(act: Act) -> str:
    return f"The box refused {act.target}. {way_to_allow(act)}"


def _absent(submodules: list[str], lfs: bool) -> str:
    fix = "Have `install` in `.cujo.yml` fetch it, and put its host in `allow_hosts`."
    if submodules:
        return f"A box does not get the submodule {submodules[0]}. {fix}"
    return f"A box does not get what Git LFS holds. {fix}" if lfs else ""
