"""Tells a failure that the box caused from one that the author did. Each answer is a cause with its remedy, or None."""

import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from cujo_sandbox.reports import GatewayRow, StepReport
from cujo_service.scan.analysis.behaviour import Act
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules.allowances import entry_to_allow
from cujo_service.scan.analysis.rules.egress import ADD_REGISTRY, is_download, is_git_dependency, is_noted, way_to_allow
from cujo_service.scan.model.causes import Cause, CauseKind
from cujo_service.scan.model.observations import TurnSeen
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.host_names import is_address, matches

_NO_NETWORK = re.compile(
    r"Tunnel connection failed|ProxyError|Name or service not known|name resolution|gaierror|ENOTFOUND|EAI_AGAIN"
    r"|Could not resolve host|CONNECT tunnel failed|Network is unreachable|ENETUNREACH|fetch failed"
)
_NO_ANSWER = re.compile(
    r"Connection refused|ECONNREFUSED|could not connect to server|Can't connect to|Is the server running"
    r"|ServerSelection(Timeout)?Error|Error 99 connecting|Connect call failed",
    re.IGNORECASE,
)
_SERVICES = {
    "postgresql": re.compile(r"\b5432\b|psycopg|asyncpg|postgres", re.IGNORECASE),
    "mysql": re.compile(r"\b3306\b|mysql|mariadb", re.IGNORECASE),
    "redis": re.compile(r"\b6379\b|\bredis|valkey", re.IGNORECASE),
    "mongodb": re.compile(r"\b27017\b|mongo", re.IGNORECASE),
}
_CAPS = {"disk": "disk space"}
_LOGINS = {
    "login-needed": (
        "{} wants a login that Cujo lacks, or refused the one that it has.",
        "The operator can give one in `CUJO_BOX_PYTHON_INDEXES`, `~/.netrc` or `~/.npmrc`.",
    ),
    "login-withheld": (
        "Cujo has a login for {}, which this scan may not use.",
        "The operator can list the repository in `CUJO_GITHUB_LOGIN_REPOSITORIES`; a stranger's fork never gets it.",
    ),
    "private": (
        "A package is marked as private on Cujo's host, so {} was not asked for it.",
        "If that registry does serve private packages, the operator can say so: see the manual's page on the gateway.",
    ),
}
_HTTPS_PORT = 443


class Symptoms(NamedTuple):
    """All that is taken from a failure's text."""

    offline: bool = False
    service: str = ""  # that it tried and found missing


def symptoms_of(failure: str) -> Symptoms:
    unanswered = _NO_ANSWER.search(failure)
    service = next((name for name, sign in _SERVICES.items() if unanswered and sign.search(failure)), "")
    return Symptoms(blames_network(failure), service)


def blames_network(failure: str) -> bool:
    return bool(_NO_NETWORK.search(failure))


def obstacle_on_head(facts: Facts, step: int | None, phase: Phase, symptoms: Symptoms) -> Cause | None:
    """Why something that works on base may fail on head through no fault of the change."""
    seen, report = facts.seen, _report(facts, step)
    if cap := cap_reached(report):
        return cap
    # A test command may well download, and what it prints then is no evidence either way.
    is_any_host = symptoms.offline or phase is Phase.INSTALL
    if outage := _outage(row for row in report.gateway if is_any_host or row.is_registrys_trouble):
        return outage
    if phase is Phase.INSTALL and (closed := closed_registry(facts, seen.head.turn)):
        return closed
    for act in _refusals(facts, seen.head.turn, phase):
        if act.new and (
            _is_missed_download(facts, act)
            or is_git_dependency(facts, act)
            or (symptoms.offline and phase is not Phase.INSTALL)
        ):
            return _refused(facts, act)
    if unmet := _plain_http(facts, step) or _missing_service(facts, symptoms):
        return unmet
    added = [path for path in seen.absent_on_head.submodules if path not in seen.absent_on_base.submodules]
    return _absent(added, seen.absent_on_head.lfs and not seen.absent_on_base.lfs)


def obstacle_on_both(facts: Facts, step: int | None, phase: Phase, symptoms: Symptoms) -> Cause | None:
    """The likeliest reason why something works on neither side."""
    seen, report = facts.seen, _report(facts, step)
    return (
        cap_reached(report)
        or _outage(report.gateway)
        or (closed_registry(facts, seen.head.turn) if phase is Phase.INSTALL else None)
        or _missing_service(facts, symptoms)
        or next(map(partial(_refused, facts), _refusals(facts, seen.head.turn, phase)), None)
        or _absent(list(seen.absent_on_head.submodules), seen.absent_on_head.lfs)
    )


def cap_reached(report: StepReport) -> Cause | None:
    if not report.exhausted:
        return None
    cap = report.exhausted[0]
    remedy = "If the project needs more, the operator can raise the cap."
    return Cause(kind=CauseKind.CAP, text=f"The box ran out of {_CAPS.get(cap, cap)}.", remedy=remedy)


def _report(facts: Facts, step: int | None) -> StepReport:
    return StepReport() if step is None else facts.seen.head.turn.steps[step].report


def closed_registry(facts: Facts, turn: TurnSeen) -> Cause | None:
    """One that this turn asked for packages, and that the box does not serve, has no login for, or found in trouble."""
    for row in (row for step in turn.steps for row in step.report.gateway if row.cause in _LOGINS):
        text, remedy = _LOGINS[row.cause]
        return Cause(kind=CauseKind.REGISTRY, text=text.format(row.host), remedy=remedy)
    for act in filter(partial(is_download, facts), _refusals(facts, turn, Phase.INSTALL)):
        text = f"The install asks {act.target} for packages, and the box does not serve that host."
        return Cause(kind=CauseKind.REGISTRY, text=text, remedy=ADD_REGISTRY)
    return registry_trouble(turn)


def registry_trouble(turn: TurnSeen) -> Cause | None:
    """What the gateway saw go wrong in any install of a turn. A step may fail on what an earlier one cached."""
    installs = (step for step in turn.steps if step.phase is Phase.INSTALL)
    return _outage(row for step in installs for row in step.report.gateway if row.is_registrys_trouble)


def _outage(rows: Iterable[GatewayRow]) -> Cause | None:
    for row in rows:
        if row.cause in ("unresolved", "unreachable"):
            text = f"{row.host} is allowed, but {row.reason}."
            return Cause(kind=CauseKind.REGISTRY, text=text, remedy="Scan again when it is back.")
    return None


def _plain_http(facts: Facts, step: int | None) -> Cause | None:
    """The gateway can check a name only in a TLS hello, so it carries nothing else, even to an allowed host."""
    seen = facts.seen
    allowed = () if step is None else (*seen.registries, *seen.head.turn.steps[step].hosts)
    allowed += tuple(facts.open_to_some)
    on_base = {(row.host, row.port) for each in seen.base.turn.steps for row in each.report.gateway}
    for row in _report(facts, step).gateway:
        is_plain = row.cause in ("not-tls", "malformed") or (row.cause == "not-allowed" and row.port != _HTTPS_PORT)
        if is_plain and matches(row.host, allowed) and (row.host, row.port) not in on_base:
            text = f"{row.host} is allowed, but a box reaches it only over TLS."
            return Cause(kind=CauseKind.HOST, text=text, remedy=f"Use https://{row.host} in its place.")
    return None


def _missing_service(facts: Facts, symptoms: Symptoms) -> Cause | None:
    running = " ".join(facts.seen.environment.services)
    if not (name := symptoms.service) or _SERVICES[name].search(running):
        return None
    remedy = f"Put `services: [{name}]` in `.cujo.yml` on the default branch."
    text = f"It needs a database, and the box runs no {name}."
    return Cause(kind=CauseKind.SERVICE, text=text, remedy=remedy, needs=name)


def _refusals(facts: Facts, turn: TurnSeen, phase: Phase) -> list[Act]:
    """A download that an install was refused may be missed only when the tests run."""
    refused = (act for act in facts.outside_policy if act.turn is turn and not matches(act.target, facts.open_to_some))
    return [act for act in refused if act.step.phase is phase or _is_missed_download(facts, act)]


def _is_missed_download(facts: Facts, act: Act) -> bool:
    """Whether a refused host is known for downloads, or a package asked for it in an install that then failed."""
    failed_install = act.step.phase is Phase.INSTALL and not act.step.report.ok
    return is_noted(facts, act) or (failed_install and act.actor.behind.package is not None)


def _refused(facts: Facts, act: Act) -> Cause:
    needs = "" if is_address(act.target) else act.target
    text, entry = f"The box refused {act.target}.", entry_to_allow(facts, act)
    remedy = way_to_allow(facts, act)
    return Cause(kind=CauseKind.HOST, text=text, remedy=remedy, needs=needs, allow=f"- {entry}" if entry else "")


def _absent(submodules: list[str], lfs: bool) -> Cause | None:
    if not (submodules or lfs):
        return None
    what = f"the submodule {submodules[0]}" if submodules else "what Git LFS holds"
    remedy = "Have `install` in `.cujo.yml` fetch it, and put its host in `allow_hosts`."
    return Cause(kind=CauseKind.FILES, text=f"A box does not get {what}.", remedy=remedy)
