"""Rules on where the code tried to connect."""

from collections.abc import Iterator

from cujo_sensors.layout import SCRATCH
from cujo_service.scan.analysis.behaviour import Act
from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules.allowances import entry_to_allow, offer
from cujo_service.scan.analysis.rules.grouping import Charge, tell
from cujo_service.scan.analysis.rules.metadata import is_cloud_library
from cujo_service.scan.analysis.watch_lists import CODE_HOSTS, METADATA_SERVICES
from cujo_service.scan.model.result import BEFORE_USE, Phase, Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.repository.host_names import domain, is_address, matches

ADD_REGISTRY = (
    "If it is a private registry, the operator can name it, with its login, in `CUJO_BOX_PYTHON_INDEXES` or in the "
    "`~/.npmrc` of Cujo's user."
)


def unknown_egress(facts: Facts) -> Iterator[Draft]:
    acts = (act for act in facts.outside_policy if act.turn.side == "head" and not is_noted(facts, act))
    return tell(facts, Rule.UNKNOWN_EGRESS, (_charge(facts, act, _severity(facts, act)) for act in acts), alike=domain)


def noted_egress(facts: Facts) -> Iterator[Draft]:
    acts = (act for act in facts.outside_policy if act.turn.side == "head" and is_noted(facts, act))
    return tell(facts, Rule.NOTED_EGRESS, (_charge(facts, act, Severity.WARN) for act in acts), alike=str)


def is_noted(facts: Facts, act: Act) -> bool:
    return matches(act.target, facts.noted_hosts)


def is_git_dependency(facts: Facts, act: Act) -> bool:
    """The installer itself was fetching code, and none of the pull request's had run."""
    actor = act.actor
    unprompted = actor.by_installer and _is_nobodys(facts, act) and not actor.behind.path
    return act.step.phase is Phase.INSTALL and unprompted and ("git" in actor.chain or matches(act.target, CODE_HOSTS))


def is_download(facts: Facts, act: Act) -> bool:
    """An installer that the step itself started asked this host for a package, as it would ask a private registry."""
    actor = act.actor
    if (
        act.step.phase is not Phase.INSTALL
        or actor.behind.path
        or is_address(act.target)
        or is_git_dependency(facts, act)
    ):
        return False
    programs = facts.origins.programs
    only_downloads = len(actor.chain) == 1 and programs.only_downloads(actor.argv)
    is_installer = actor.by_installer or only_downloads or set(actor.chain) <= programs.installers
    return (
        bool(actor.chain) and is_installer and (_is_nobodys(facts, act) or (only_downloads and _runs_ours(actor.argv)))
    )


def _runs_ours(argv: tuple[str, ...]) -> bool:
    """Whether it runs a script of Cujo's, which is blamed on the package that its step is about."""
    return argv[1].startswith(f"{SCRATCH}/")


def _is_nobodys(facts: Facts, act: Act) -> bool:
    """Whether no package is behind an act, or only a package manager."""
    return not act.actor.behind.package or facts.origins.is_installer(act.actor.behind)


def way_to_allow(facts: Facts, act: Act) -> str:
    if entry := entry_to_allow(facts, act):
        return offer([f"- {entry}"])
    if act.target in METADATA_SERVICES:
        return "It hands out a cloud machine's credentials, so no box reaches it. Give tests made-up ones under `env`."
    if is_address(act.target):
        return "An address cannot be allowed; if the connection is meant, use a name."
    line = f"If it is meant, put `allow_hosts: [{act.target}]` in `.cujo.yml` on the default branch"
    return (
        f"{line}, or have the operator list it in `CUJO_SCAN_CODE_HOSTS`."
        if is_git_dependency(facts, act)
        else f"{line}."
    )


def _severity(facts: Facts, act: Act) -> Severity:
    """Tests talk to services. An install or an import has no reason to."""
    before_use = act.step.phase in BEFORE_USE and not is_git_dependency(facts, act)
    return Severity.CRITICAL if before_use else Severity.WARN


def _charge(facts: Facts, act: Act, severity: Severity) -> Charge:
    port = f":{act.port}" if act.port and act.port not in (80, 443) else ""
    deed = f"looked up {act.target}" if act.kind == "lookup" else f"tried to reach {act.target}{port}"
    for exception in facts.seen.exceptions:
        # An actor that nobody could name might be any package.
        if act.actor.program and (exception.host, exception.package) == (act.target, act.actor.behind.package):
            return Charge(act, Severity.INFO, f"reached {act.target}, as grant {exception.grant} allows", "")
    if facts.is_leaking(act):
        return Charge(act, severity, deed, "The same process gave away a decoy's value. Do not allow this host.")
    if act.target in METADATA_SERVICES:
        if is_cloud_library(facts, act):
            return Charge(act, Severity.INFO, f"looked for its cloud's metadata service at {act.target}", "")
        return Charge(act, severity, f"{deed}, a cloud's metadata service", way_to_allow(facts, act))
    if is_download(facts, act):
        # If the install failed for want of it, that has a finding of its own.
        return Charge(
            act, Severity.INFO if facts.lacks_packages else Severity.WARN, deed, ADD_REGISTRY, host=act.target
        )
    advice = "" if entry_to_allow(facts, act) else way_to_allow(facts, act)  # `tell` adds the entry
    if severity is Severity.CRITICAL:
        advice = f"Nothing should call out before it is used: find out why this does. {advice}".strip()
    return Charge(act, severity, deed, advice, host=None if is_address(act.target) else act.target)
