from cujo_service.report.mending import Mending
from cujo_service.scan.model.causes import Cause
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.result import Finding, ScanResult
from cujo_service.scan.repository.policy import parse_policy
from cujo_service.settings.scan import ScanSettings

REDIS = Cause(kind="service", text="It needs a database.", remedy="Name it.", needs="redis")
VARIABLE = Cause(kind="variable", text="`KeyError`.", remedy="Set it.", needs="REGION")


def result_with(*causes):
    findings = [Finding(rule="step-incomplete", severity="warn", title="", cause=cause) for cause in causes]
    return ScanResult(run_id="r", verdict="inconclusive" if causes else "pass", base="b", head="h", findings=findings)


def mended(policy, causes_under):
    """The lines for two commits that fail alike, and the policies that were tried."""
    tried, mending = [], Mending(policy, 1_200)
    for _ in range(2):
        mending.mend(
            result_with(*causes_under(policy)), lambda trial: tried.append(trial) or result_with(*causes_under(trial))
        )
    return mending.lines(), tried


def parsed(lines):
    return parse_policy("\n".join(lines).encode(), ScanSettings())


def test_each_line_is_tried_once_and_so_is_what_its_trial_brings_to_light():
    def causes_under(policy):
        return [REDIS] if "redis" not in policy.services else [] if policy.env else [VARIABLE]

    lines, tried = mended(Policy(services=("postgresql:16",)), causes_under)
    assert parsed(lines) == tried[-1] == Policy(services=("postgresql:16", "redis"), env={"REGION": "placeholder"})
    assert (len(tried), lines[1]) == (2, "# Tried `env` on h, whose verdict is then: pass")


def test_a_line_that_does_not_help_is_not_suggested():
    lines, tried = mended(Policy(), lambda _: [Cause(kind="timeout", text="It timed out.", remedy="Raise it.")])
    assert (lines, len(tried)) == (["# It timed out.", "# Tried on h, and of no use: timeout: 1200"], 1)


def test_hosts_are_never_opened_to_try_them_and_advice_stays_a_comment():
    causes = [
        Cause(kind="host", text="", needs="git.example.com"),
        Cause(kind="host", text="", needs="b.example.com", allow="- {package: b, host: b.example.com, reason: y}"),
        Cause(kind="tool", text="", remedy="Install it.\ntest: true"),
    ]
    kept = {"test": "a::b", "reason": "x"}
    lines, tried = mended(Policy(allow_hosts=("*.example.org",), allow=[kept]), lambda _: causes)
    added = {"package": "b", "host": "b.example.com", "reason": "y"}
    assert (parsed(lines), tried) == (Policy(allow_hosts=("*.example.org", "git.example.com"), allow=[kept, added]), [])
