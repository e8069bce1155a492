"""Makes a run's check on GitHub show the run as it is now."""

import structlog

from cujo_service.authority.chain import digest
from cujo_service.authority.record import record
from cujo_service.github.api import GitHubError
from cujo_service.review.markdown import block, code, escape
from cujo_service.review.render import check_summary, check_title
from cujo_service.scan.model.result import ScanResult
from cujo_service.service.context import Service
from cujo_service.service.publishing import shared_heads
from cujo_service.service.publishing.reviews import hold_by_review, settle_reviews
from cujo_service.service.queue import Lane, job
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import Run, RunKind, RunState, runs_like

CHECK_NAME = "Cujo"
# A branch is compared with another base than its pull request, so its check must not stand in for the required one.
BRANCH_CHECK_NAME = "Cujo (branch)"
MAX_REFUSALS = 2
_SCAN_AGAIN = {"label": "Scan again", "description": "Run base and head afresh", "identifier": "rescan"}
_CREATING = "creating"
_HELD_BY_TWIN = (
    "A check belongs to a commit, so a pass here would let that pull request through as well. "
    "Accept that one too, or close it. If you change it instead, press **Scan again**."
)

log = structlog.get_logger()


@job("check", Lane.POSTS)
def sync_check(service: Service, run_id: str, refusals: int = 0) -> None:
    with service.db.read() as session:
        run = session.get_one(Run, run_id)
        result, acceptance = run.result, session.get(Acceptance, run_id)
        newest_of_head = session.scalar(runs_like(run).where(Run.head_sha == run.head_sha).limit(1))
    standing = shared_heads.standing(service, run, result, acceptance)
    for stranger in standing.overruled:
        with service.db.begin() as session:
            service.queue.add(session, sync_check(stranger.id), stranger.target)
    if standing.gives_way_to and not shared_heads.lets_through(result, acceptance):
        hold_by_review(service, run, standing.gives_way_to)
    fields = _fields(run, result, acceptance, standing)
    fields["details_url"] = service.settings.board.link(run.id) or _page_on_github(service, run)
    # GitHub goes by a commit's newest check, so one that is created late would hide its successor's.
    may_create = newest_of_head is run
    try:
        if digest(fields) != run.check_digest:
            _show(service, run, fields, may_create=may_create)
    except GitHubError as error:
        if "conclusion" not in fields:
            raise
        log.warning("GitHub refused the check's conclusion", reason=str(error))
        if refusals < MAX_REFUSALS:
            with service.db.begin() as session:
                service.queue.add(session, sync_check(run_id, refusals + 1), run.target, delay=2**refusals)
            return
        _show_the_least(service, run, fields, may_create=may_create)
    if (result or acceptance) and run.kind is RunKind.PULL_REQUEST:
        settle_reviews(service, run, result, acceptance)


def _name_aside(run: Run) -> str:
    """Returns the name of a check that gives way to a member's."""
    return f"{CHECK_NAME} (pull request {run.pull_number})"


def _page_on_github(service: Service, run: Run) -> str:
    """With no link of its own, a check links to the App's home page, which has nothing to show."""
    page = f"pull/{run.pull_number}" if run.pull_number else f"commit/{run.head_sha}"
    return f"{service.settings.github.web_url}/{run.repository}/{page}/checks"


def _show_the_least(service: Service, run: Run, fields: dict[str, object], *, may_create: bool) -> None:
    """A check that never concludes holds up the merge for ever, and says nothing."""
    summary = f"GitHub refused the full report. The operator can print it with `cujo show {run.id}`."
    least = fields | {"output": {"title": "The report could not be shown", "summary": summary}}
    least["details_url"] = _page_on_github(service, run)
    try:
        _show(service, run, least, may_create=may_create)
    except GitHubError:
        run.check_id = None  # it is the check itself that GitHub no longer takes
        _show(service, run, least, may_create=may_create)


def _fields(
    run: Run, result: ScanResult | None, acceptance: Acceptance | None, standing: shared_heads.Standing
) -> dict[str, object]:
    conclusion, title, summary = _outcome(run, result)
    if acceptance:
        conclusion, title = "success", f"Accepted by {acceptance.accepter}. {title}"
        summary = f"**Accepted** by {code(acceptance.accepter)}: {escape(acceptance.reason, 500)}\n\n{summary}"
    if twin := standing.held_by:
        conclusion, title = "action_required", f"Pull request {twin.pull_number} does not pass with the same commit"
        summary = f"{_HELD_BY_TWIN}\n\n{summary}"
    name = BRANCH_CHECK_NAME if run.kind is RunKind.BRANCH else CHECK_NAME
    if member := standing.gives_way_to:
        name = _name_aside(run)
        summary = f"Pull request {member.pull_number} has the same commit, and decides `{CHECK_NAME}`.\n\n{summary}"
    summary += f"\n\n<sub>Audit log: `{acceptance.audit_hash if acceptance else run.audit_hash}`</sub>"
    output = {"title": title, "summary": summary}
    if conclusion:
        # GitHub offers "Re-run" for a failure, and for `action_required` only the link to the details.
        actions = [_SCAN_AGAIN] if conclusion in ("action_required", "failure") else []
        return {"name": name, "status": "completed", "conclusion": conclusion, "output": output, "actions": actions}
    return {"name": name, "status": "in_progress" if run.started_at else "queued", "output": output}


def _outcome(run: Run, result: ScanResult | None) -> tuple[str | None, str, str]:
    """`neutral` and `skipped` satisfy a required check, so a run that could not look never ends in them."""
    if result:
        return result.conclusion, check_title(result), check_summary(result)
    if run.state is RunState.FAILED:
        advice = "To try again, press **Scan again**."
        if run.pull_number:
            advice += " A maintainer can also comment `/cujo rescan`, or `/cujo accept <reason>`."
        return "action_required", "Could not scan", f"{block(run.error)}\n\n{advice}"
    if run.state is RunState.SUPERSEDED:
        return "cancelled", "Not scanned", escape(run.error)
    title = "Running base and head in boxes" if run.started_at else "Waiting for a worker"
    return None, title, f"Run {code(run.id)} of {code(run.head_sha[:12])}."


def _show(service: Service, run: Run, fields: dict[str, object], *, may_create: bool) -> None:
    remote = service.remote(run)
    name = str(fields["name"])
    gives_way = name == _name_aside(run)
    check_id, url = run.check_id, run.check_url
    if run.gave_way and not gives_way and check_id is not None and may_create:
        # The member's check stays on the commit, and only a newer one takes its place.
        remote.update_check(check_id, {"status": "completed", "conclusion": "cancelled"})
        check_id = None
    # An earlier try may have created it, and then lost the answer.
    if check_id is None and run.check_digest == _CREATING and (found := remote.find_check(run.head_sha, name, run.id)):
        check_id, url = found.id, found.html_url
    if check_id is not None:
        remote.update_check(check_id, fields)
    elif may_create:
        with service.db.begin() as session:
            row = session.get_one(Run, run.id)
            row.check_id, row.check_digest = None, _CREATING
        created = remote.create_check({"head_sha": run.head_sha, "external_id": run.id, **fields})
        check_id, url = created.id, created.html_url
    else:
        return
    shown = fields.get("conclusion", fields["status"])
    with service.db.begin() as session:
        row = session.get_one(Run, run.id, with_for_update=True)
        row.check_id, row.check_url, row.check_digest = check_id, url, digest(fields)
        row.gave_way = gives_way
        record(session, "post", run, check=check_id, shows=shown)
    log.info("check updated", shows=shown)
