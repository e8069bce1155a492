import pytest

from cujo_service.scan.model.observations import Notice
from tests.scan.analysis.recorded import judged


@pytest.mark.parametrize(
    ("notice", "verdict", "rule", "title"),
    [
        ("lock-mismatch", "block", "lock-mismatch", "The lock file's entry for pad fetches other"),
        ("source-changed", "warn", "source-changed", "a/file now takes packages from other"),
        ("auto-run", "warn", "auto-run", "a/file runs `other` unasked"),
        ("not-examined", "warn", "not-examined", "pad other was not examined"),
    ],
)
def test_each_notice_is_one_finding_at_its_line(notice, verdict, rule, title):
    result = judged(others={"notices": [Notice(rule=notice, subject="other", path="a/file", line=3, package="pad")]})
    [finding] = result.findings
    assert (result.verdict, finding.rule, finding.path, finding.line) == (verdict, rule, "a/file", 3)
    assert finding.title.startswith(title)


def test_two_commands_in_one_file_are_two_findings():
    notices = [Notice(rule="auto-run", subject=command, path="a.json") for command in ("a", "b")]
    assert len(judged(others={"notices": notices}).findings) == 2
