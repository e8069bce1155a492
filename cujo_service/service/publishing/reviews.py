"""One review for each set of findings, and none that blocks once the block is gone."""

from dataclasses import asdict, dataclass
from typing import Any

import structlog
from pydantic import TypeAdapter

from cujo_service.authority.chain import digest
from cujo_service.authority.record import record
from cujo_service.github.api import GitHubError
from cujo_service.github.posts import Mark, own_reviews, review_once
from cujo_service.review.poster import Review
from cujo_service.scan.model.result import ScanResult
from cujo_service.service.context import Service
from cujo_service.service.publishing.shared_heads import is_open, lets_through
from cujo_service.service.queue import Lane, job
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import Run, runs_like

log = structlog.get_logger()


def settle_reviews(service: Service, run: Run, result: ScanResult | None, acceptance: Acceptance | None) -> None:
    """After the check has concluded: dismiss what no longer holds, and have a review written if there is news."""
    assert run.pull_number
    if not _is_latest(service, run):
        return
    earlier = [pair for pair in own_reviews(service.remote(run), run.pull_number) if pair[1].state != "DISMISSED"]
    blocking = [review.id for _, review in earlier if review.state == "CHANGES_REQUESTED"]
    # An inconclusive scan has not shown that the block is gone.
    if lets_through(result, acceptance):
        why = "was accepted" if acceptance else "no longer blocks"
        for review_id in blocking:
            _dismiss(service, run, review_id, f"Cujo's scan of {run.head_sha[:12]} {why}.")
    if result and not (acceptance or (earlier and earlier[-1][0].digest == findings_digest(result))):
        with service.db.begin() as session:
            service.queue.add(session, write_review(run.id), run.target, key=f"write-review-{run.id}")


def hold_by_review(service: Service, run: Run, member: Run) -> None:
    """Requests changes on a stranger's pull request that has not passed, since the required check is a member's."""
    assert run.pull_number
    if not (_is_latest(service, run) and is_open(service, run)):
        return
    remote = service.remote(run)
    earlier = own_reviews(remote, run.pull_number)
    mark = Mark(f"hold-{run.id}")
    if any(review.state == "CHANGES_REQUESTED" or found == mark for found, review in earlier):
        return
    body = (
        f"The `Cujo` check on this commit belongs to pull request {member.pull_number}, and says nothing of this one. "
        "Cujo dismisses this review once its own scan of this pull request passes or is accepted."
    )
    posted = review_once(remote, run.pull_number, Review(run.head_sha, "REQUEST_CHANGES", body), mark)
    record(service.db, "post", run, review=posted.id, event="REQUEST_CHANGES")


def findings_digest(result: ScanResult) -> str:
    """The same for a push that changes no finding."""
    findings = {(item.rule, item.severity, item.fingerprint or item.title) for item in result.notable}
    return digest([result.mode, sorted(findings)])[:16]


@job("write-review", Lane.REVIEWS)
def write_review(service: Service, run_id: str) -> None:
    with service.db.read() as session:
        run = session.get_one(Run, run_id)
        result = run.result
    if result and (result.notable or service.settings.model.api_key) and awaits_review(service, run):
        from cujo_service.service.publishing.model_reviewer import review_run  # the MCP SDK is large

        review_run(service, run, result, RunPoster(service, run), lambda: awaits_review(service, run))


@dataclass(frozen=True)
class RunPoster:
    """Queues the review, so that trouble at GitHub never has it written again."""

    service: Service
    run: Run

    def post(self, review: Review) -> None:
        with self.service.db.begin() as session:
            order = post_review(self.run.id, asdict(review))
            self.service.queue.add(session, order, self.run.target, key=f"post-review-{self.run.id}")


@job("post-review", Lane.POSTS)
def post_review(service: Service, run_id: str, fields: dict[str, Any]) -> None:
    with service.db.read() as session:
        run = session.get_one(Run, run_id)
        result = run.result
    if not (result and run.pull_number and awaits_review(service, run)):
        return
    review = TypeAdapter(Review).validate_python(fields)
    posted = review_once(service.remote(run), run.pull_number, review, Mark(run.id, findings_digest(result)))
    with service.db.begin() as session:
        row = session.get_one(Run, run.id, with_for_update=True)
        row.review_id, row.review_url = posted.id, posted.html_url
        record(session, "post", run, review=posted.id, event=review.event)
    log.info("review posted", review=posted.id)


def _is_latest(service: Service, run: Run) -> bool:
    with service.db.read() as session:
        return session.scalars(runs_like(run).limit(1)).one().id == run.id


def awaits_review(service: Service, run: Run) -> bool:
    with service.db.read() as session:
        accepted = session.get(Acceptance, run.id) is not None
    return run.review_id is None and not accepted and _is_latest(service, run)


def _dismiss(service: Service, run: Run, review_id: int, message: str) -> None:
    assert run.pull_number
    try:
        service.remote(run).dismiss_review(run.pull_number, review_id, message)
    except GitHubError as error:
        log.warning("cannot dismiss a review; add the App to the branch's dismissal list", error=str(error))
        return
    record(service.db, "post", run, dismissed=review_id)
