"""What the scans of a repository's last commits add up to."""

from collections import Counter
from collections.abc import Sequence

import yaml
from pydantic import BaseModel

from cujo_service.report.summary import Summary
from cujo_service.scan.model.causes import Cause, CauseKind
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.result import Environment, NotChecked, ScanResult, TestCounts, Verdict
from cujo_service.text import one_line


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
        )


class History(BaseModel):
    commits: list[Commit]  # the newest first
    totals: dict[Verdict, int]
    seconds: float
    policy: list[str]  # lines for `.cujo.yml` that would mend what did not run; advice that is no setting is a comment

    @classmethod
    def of(cls, commits: list[Commit], causes: Sequence[Cause], policy: Policy, timeout: int) -> "History":
        counts = Counter(commit.verdict for commit in commits)
        return cls(
            commits=commits,
            totals={verdict: counts[verdict] for verdict in Verdict},
            seconds=round(sum(commit.seconds for commit in commits), 2),
            policy=_mending_lines(causes, policy, timeout),
        )


def _mending_lines(causes: Sequence[Cause], policy: Policy, timeout: int) -> list[str]:
    """A list keeps what the policy already has, so that the line can replace the one there."""
    keys: dict[str, object] = {}
    for key, kind in (("services", CauseKind.SERVICE), ("allow_hosts", CauseKind.HOST)):
        if needed := [cause.needs for cause in causes if cause.kind is kind and cause.needs]:
            keys[key] = list(dict.fromkeys([*getattr(policy, key), *needed]))
    if any(cause.kind is CauseKind.TIMEOUT for cause in causes):
        keys["timeout"] = timeout
    advice = dict.fromkeys(f"# {one_line(cause.remedy)}" for cause in causes if cause.remedy and not cause.needs)
    settings = (
        f"{key}: {yaml.safe_dump([value], default_flow_style=True, width=10_000).strip()[1:-1]}"
        for key, value in keys.items()
    )
    return [*advice, *settings]
