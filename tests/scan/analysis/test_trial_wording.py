from cujo_service.scan.analysis.rules.allowances import offer
from cujo_service.scan.analysis.rules.diagnosis import DECLARE
from cujo_service.scan.analysis.trial_wording import for_trial
from cujo_service.scan.model.causes import Cause, CauseKind
from cujo_service.scan.model.result import Finding, ScanResult, Severity

ENTRY = "- {package: pad, host: a.invalid, reason: Say why}"


def test_a_trial_keeps_only_the_advice_that_needs_no_repository():
    cause = Cause(kind=CauseKind.HOST, text="The box refused it.", remedy=DECLARE, needs="a.invalid", allow=ENTRY)
    advice = f"It is a decoy. Do not merge until this is explained. {offer([ENTRY])}"
    finding = Finding(rule="decoy-read", severity=Severity.CRITICAL, title="pad read it", package="pad")
    placed = finding.model_copy(update={"path": "package.json", "line": 6, "advice": advice, "allow": (ENTRY,)})
    result = for_trial(ScanResult.model_construct(findings=(placed,), dependencies=(), cause=cause))
    expected = "It is a decoy. Do not install it until this is explained."
    assert result.findings == (finding.model_copy(update={"advice": expected}),)
    assert result.cause == Cause(kind=CauseKind.HOST, text="The box refused it.")
