from cujo_sandbox.reports import MAX_OUTPUT, StepReport
from cujo_service.scan.model.observations import StepSeen
from cujo_service.scan.turns import step_logs
from cujo_service.scan.turns.step_logs import KEPT_OUTPUT, StepLogs

STEP = StepSeen(name="test", phase="test", command="test", report=StepReport())
LINES = "".join(f"line {number}\n" for number in range(20_000))


def kept(logs, text, **fields):
    report = StepReport(earlier_output=text[:-MAX_OUTPUT], output=text[-MAX_OUTPUT:], **{"exit_code": 0} | fields)
    return logs.with_report(STEP, report)


def test_the_evidence_has_the_last_whole_lines_and_the_log_has_all():
    worked, failed = (kept(StepLogs(), LINES, exit_code=code) for code in (0, 1))
    assert len(worked.report.output) <= KEPT_OUTPUT < len(failed.report.output)
    for step in (worked, failed):
        assert (step.output_is_cut, step.report.output[:5]) == (True, "line ")
        assert step.report.earlier_output + step.report.output == LINES
        assert "line 0\\n" not in step.model_dump_json()
    assert not kept(StepLogs(), "short\n").output_is_cut


def test_a_key_is_redacted_wherever_the_output_is_cut():
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "secretsecret\n" * 4_000 + "-----END RSA PRIVATE KEY-----\n"
    report = kept(StepLogs(), LINES + key).report
    assert "secret" not in report.earlier_output + report.output


def test_past_a_limit_the_log_says_that_its_start_is_missing(monkeypatch):
    assert kept(StepLogs(), LINES[2:], dropped_bytes=2).report.earlier_output.split("\n")[1] == "line 1"
    monkeypatch.setattr(step_logs, "MAX_BOX_LOGS", len(LINES) + 1_000)
    logs = StepLogs()
    first, second, third = (kept(logs, LINES).report.earlier_output for _ in range(3))
    assert first.startswith("line 0\n")
    assert third.endswith("was not kept.]\n")
    assert second.startswith(f"{third}line ")
    assert len(second) < 10_000
