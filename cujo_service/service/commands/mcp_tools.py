"""`cujo mcp`: a stored run's tools, for a person's own MCP client."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event

from cujo_service.authority.principal import MCP_CLIENT
from cujo_service.errors import CujoError
from cujo_service.github.fetch import fetch_url
from cujo_service.review.poster import Poster, Review
from cujo_service.review.subject import UnderReview
from cujo_service.review.tools.toolset import Desk
from cujo_service.scan.model.result import ScanResult
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.scanner import Scanner
from cujo_service.service.context import Service
from cujo_service.service.publishing.model_reviewer import subject_of
from cujo_service.service.publishing.reviews import RunPoster, awaits_review
from cujo_service.settings import Settings
from cujo_service.store.runs import Run, RunKind, find_run


def serve_tools(settings: Settings, run_id: str, *, allow_write: bool) -> None:
    with Service.open(settings) as service, ExitStack() as stack:
        with service.db.read() as session:
            run = find_run(session, run_id)
            if not (result := run.result):
                raise CujoError(f"Run {run.id} has no result: it is {run.state}. Name one that has finished.")
        local = run.kind is RunKind.LOCAL
        subject = stack.enter_context((_local_subject if local else subject_of)(service, run, result))
        desk = Desk(subject, settings.model, service.db, MCP_CLIENT, "cujo mcp")
        if allow_write:
            scanner = stack.enter_context(Scanner.open(settings)) if local else service.scanner
            server, _ = desk.read_write(scanner, _poster(service, run), Event())
        else:
            server = desk.read_only()
        server.run()


@contextmanager
def _local_subject(service: Service, run: Run, result: ScanResult) -> Iterator[UnderReview]:
    if "://" in run.repository:
        with fetch_url(service.settings, run.repository, run.policy_sha, result.head) as fetched:
            yield UnderReview.of(run, result, fetched.repository)
        return
    code = Repository(Path(run.repository))
    if not (code.path.is_dir() and code.find(result.head)):
        raise CujoError(f"{run.repository} no longer holds the commits of run {run.id}. Scan it again.")
    yield UnderReview.of(run, result, code)


def _poster(service: Service, run: Run) -> Poster:
    return RunPoster(service, run) if run.pull_number and awaits_review(service, run) else _Printer()


class _Printer:
    def post(self, review: Review) -> None:
        """Standard output carries the protocol."""
        print(review.body, *(comment.body for comment in review.comments), sep="\n\n", file=sys.stderr)
        raise CujoError("This run has no pull request that awaits a review, so it was written to standard error.")
