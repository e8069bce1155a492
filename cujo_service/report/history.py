"""What the scans of a repository's last commits add up to."""

from collections import Counter
from datetime import date

from pydantic import BaseModel

from cujo_service.report.summary import Summary
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.result import Environment, NotChecked, ScanResult, TestCounts, Verdict


class Commit(BaseModel):
    head: str
    base: str
    subject: str
    verdict: Verdict
    tests: TestCounts = TestCounts()  # on head
    seconds: float = 0
    cause: str = ""  # the first thing that kept it from a plain pass
    environment: Environment = Environment()
    not_checked: tuple[NotChecked, ...] = ()
    flaky: tuple[str, ...] = ()
    allowed_by: tuple[str, ...] = ()  # the entries under `allow` that settled a finding

    @classmethod
    def of(cls, result: ScanResult, subject: str) -> "Commit":
        summary = Summary.of(result)
        titles = (finding.title for finding in summary.findings)
        return cls(
            head=result.head,
            base=result.base,
            subject=subject,
            verdict=result.verdict,
            tests=result.tests.head,
            seconds=result.seconds,
            cause=summary.cause.text if summary.cause else next(titles, ""),
            environment=result.environment,
            not_checked=summary.not_checked,
            flaky=result.tests.flaky,
            allowed_by=tuple(dict.fromkeys(entry for finding in result.findings for entry in finding.allowed_by)),
        )


class History(BaseModel):
    commits: list[Commit]  # the newest first
    totals: dict[Verdict, int]
    seconds: float
    policy: list[str]  # lines for `.cujo.yml` that would mend what did not run; advice that is no setting is a comment
    flaky: dict[str, int] = {}  # by test, the number of commits in which it flaked
    lapsed: list[str] = []  # entries under `allow` that are past their day
    unmatched: list[str] = []  # the other entries that settled nothing in any commit

    @classmethod
    def of(cls, commits: list[Commit], mending_lines: list[str], policy: Policy, day: date) -> "History":
        counts = Counter(commit.verdict for commit in commits)
        matched = {entry for commit in commits for entry in commit.allowed_by}
        return cls(
            commits=commits,
            totals={verdict: counts[verdict] for verdict in Verdict},
            seconds=round(sum(commit.seconds for commit in commits), 2),
            policy=mending_lines,
            flaky=dict(Counter(test for commit in commits for test in commit.flaky).most_common()),
            lapsed=[str(entry) for entry in policy.allow if entry.has_lapsed(day)],
            unmatched=[str(entry) for entry in policy.allowances(day) if str(entry) not in matched],
        )

    @property
    def gravest(self) -> Commit | None:
        """The newest of the commits with the gravest verdict, unless all passed."""
        doubtful = (commit for commit in self.commits if commit.verdict is not Verdict.PASS)
        return min(doubtful, key=lambda commit: list(Verdict).index(commit.verdict), default=None)
