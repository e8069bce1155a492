from cujo_service.report.history import Commit, History
from cujo_service.scan.model.causes import Cause, CauseKind
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.repository.policy import parse_policy
from cujo_service.settings.scan import ScanSettings
from tests.scan.analysis.recorded import FAILING, judged


def test_a_row_has_heads_tests_and_the_first_thing_that_kept_it_from_passing():
    passed, blocked = Commit.of(judged(), "Add"), Commit.of(result := judged(tests=FAILING), "Break")
    assert (passed.verdict, str(passed.tests), passed.cause) == ("pass", "1 passed", "")
    assert (str(blocked.tests), blocked.cause) == ("1 failed", result.findings[0].title)


def test_totals_have_every_verdict():
    commits = [Commit(head="h", base="b", subject="", verdict=each, seconds=0.1) for each in ("pass", "warn", "pass")]
    history = History.of(commits, [], Policy(), 600).model_dump(mode="json")
    assert history["totals"] == {"pass": 2, "warn": 1, "block": 0, "inconclusive": 0}
    assert (history["seconds"], history["policy"]) == (0.3, [])


def test_the_mending_lines_are_a_policy_that_keeps_what_was_there():
    causes = [
        Cause(kind=CauseKind.SERVICE, text="", remedy="Name it.", needs="redis"),
        *(Cause(kind=CauseKind.HOST, text="", needs="api.example.com") for _ in range(2)),
        Cause(kind=CauseKind.TIMEOUT, text=""),
        Cause(kind=CauseKind.TOOL, text="", remedy="Install it.\ntest: true"),
    ]
    lines = History.of([], causes, Policy(services=("postgresql:16",), allow_hosts=("*.example.com",)), 1_200).policy
    assert lines[0] == "# Install it. test: true"
    assert parse_policy("\n".join(lines).encode(), ScanSettings()) == Policy(
        services=("postgresql:16", "redis"), allow_hosts=("*.example.com", "api.example.com"), timeout=1_200
    )
