"""One `cujo backtest`: what Cujo would have said of commits that are already merged."""

import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from cujo_service.cli.progress import live_progress
from cujo_service.cli.target import history_for
from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.report.history import Commit, History
from cujo_service.report.mending import Mending
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.result import ScanResult, Verdict
from cujo_service.scan.repository.git import git
from cujo_service.scan.repository.policy import read_policy
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.scanner import Scanner
from cujo_service.settings import Settings
from cujo_service.text import one_line, plural, visible


def run_backtest(settings: Settings, target: str, last: int, as_json: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the boxes go with us
    commits: list[Commit] = []
    results: list[tuple[ScanRequest, ScanResult]] = []
    with history_for(settings, target, last) as (requests, _name):
        if not requests:
            raise CujoError("No commit here has a parent to compare it with. If the clone is shallow, deepen it.")
        policy = read_policy(requests[0].repository.tree(requests[0].policy_commit), settings.scan)
        with Scanner.open(settings) as scanner:
            for number, request in enumerate(requests, start=1):
                print(f"[{number}/{len(requests)}] ", end="", file=sys.stderr)
                commits.append(_scan(scanner, request, results))
                print(f"  {commits[-1].verdict}", file=sys.stderr)
            mending = Mending(policy, min(2 * (policy.timeout or settings.scan.timeout), settings.scan.max_timeout))
            for request, result in results:
                with suppress(CujoError):  # a trial that cannot be made leaves its lines unsaid
                    mending.mend(result, partial(_try_policy, scanner, request))
    history = History.of(commits, mending.lines(), policy, datetime.now(UTC).date())
    print(history.model_dump_json(ensure_ascii=True) if as_json else visible("\n".join(_lines(history))))


def _try_policy(scanner: Scanner, request: ScanRequest, policy: Policy) -> ScanResult:
    print("[trying lines for .cujo.yml] ", end="", file=sys.stderr)
    with live_progress(request) as show:
        result = scanner.scan(replace(request, trial_policy=policy), progress=show).result
    print(f"  {result.verdict}", file=sys.stderr)
    return result


def _scan(scanner: Scanner, request: ScanRequest, results: list[tuple[ScanRequest, ScanResult]]) -> Commit:
    """A commit that cannot be scanned does not end the rest."""
    said = git(request.repository.path, "rev-list", "--max-count=1", "--format=%s", request.head).decode(
        errors="replace"
    )
    subject = one_line(redact(said.partition("\n")[2]), 200)
    try:
        with live_progress(request) as show:
            result = scanner.scan(request, progress=show).result
    except CujoError as error:
        problem = one_line(redact(str(error)))
        return Commit(
            head=request.head, base=request.base, subject=subject, verdict=Verdict.INCONCLUSIVE, cause=problem
        )
    results.append((request, result))
    return Commit.of(result, subject)


def _lines(history: History) -> Iterator[str]:
    width = max(len(str(commit.tests)) for commit in history.commits)
    yield f"{'Commit':10}  {'Verdict':12}  {'Tests':{width}}  {'Time':>7}  Subject"
    for commit in history.commits:
        start = f"{commit.head[:10]}  {commit.verdict:12}  {commit.tests!s:{width}}"
        yield f"{start}  {commit.seconds:5.0f} s  {one_line(commit.subject, 50)}"
        if commit.cause:
            yield f"{'':10}  {one_line(commit.cause, 200)}"
    totals = ", ".join(f"{count} {verdict}" for verdict, count in history.totals.items() if count)
    yield f"\n{plural(len(history.commits), 'commit')} in {history.seconds:.0f} s: {totals}."
    if history.policy:
        yield "\nFor .cujo.yml, to mend what did not run:"
        yield from (f"  {line}" for line in history.policy)
    flaky = [f"{test}, in {plural(count, 'commit')}" for test, count in history.flaky.items()]
    for heading, rows in (
        ("Flaky tests:", flaky),
        ("Entries under `allow` that have lapsed:", history.lapsed),
        ("Entries under `allow` that matched nothing:", history.unmatched),
    ):
        if rows:
            yield f"\n{heading}"
            yield from (f"  {one_line(row)}" for row in rows)
    if gravest := history.gravest:
        yield f"\nFor the whole report of the gravest: cujo scan --base {gravest.base[:10]} --head {gravest.head[:10]}"
