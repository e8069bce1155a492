"""The board's routes. None of them writes anything."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Annotated, get_args
from urllib.parse import urlencode

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import AwareDatetime, BeforeValidator, Field, StringConstraints
from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session
from starlette.exceptions import HTTPException as AnyHTTPException

from cujo_service.errors import CujoError
from cujo_service.report.uncovered import EXCERPTS
from cujo_service.settings.board import BoardSettings
from cujo_service.store.database import Database
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import Run, RunState, count_runs, find_run
from cujo_service.store.search import Outcome, search
from cujo_service.store.totals import read_totals
from cujo_service.telemetry.metrics import Snapshot
from cujo_service.web.access import COOKIE, Access
from cujo_service.web.page import BOARD_POLICY, render, render_run
from cujo_service.web.signing_in import BoardGuard

PAGE_SIZE = 50

_HEADERS = {
    "Content-Security-Policy": BOARD_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}

Name = Annotated[str, StringConstraints(max_length=500, pattern=r"^[^\x00]*$")]  # PostgreSQL refuses a NUL
Moment = Annotated[AwareDatetime, Field(gt=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9999, 1, 1, tzinfo=UTC))]
routes = APIRouter()


def _session(request: Request) -> Session:
    session: Session = request.app.state.database.read()
    return session


@routes.get("/")
def runs(
    request: Request,
    repository: Name = "",
    verdict: Annotated[Outcome | None, BeforeValidator(lambda value: value or None)] = None,
    before: Moment | None = None,
    after: Moment | None = None,
) -> Response:
    repository = repository.strip()
    with _session(request) as session:
        page = search(session, repository, verdict, before, after, PAGE_SIZE)
        repositories = session.scalars(select(Run.repository).distinct().order_by(Run.repository).limit(500)).all()
    filters = {"repository": repository, "verdict": verdict or ""}
    first = f"/?{urlencode(filters)}" if repository or verdict else "/"
    if after and not page.has_newer:  # only the first page has no bound, and so shows new runs
        return RedirectResponse(first, 303)
    links = {
        "first": first,
        "is_first": not (before or after),
        "newer": page.has_newer and filters | {"after": page.runs[0].created_at.isoformat()},
        "older": page.has_older and filters | {"before": page.runs[-1].created_at.isoformat()},
    }
    choices = {"repositories": repositories, "verdicts": get_args(Outcome)}
    return HTMLResponse(render("runs.html", page=page, **links, **filters, **choices, **_visitor(request)))


@routes.get("/runs/{run_id}.json")
def run_json(request: Request, run_id: Name) -> Response:
    with _session(request) as session:
        if text := _find(session, run_id).result_json:
            return Response(text, media_type="application/json")
    raise HTTPException(404, "This run has no result.")


@routes.get("/runs/{run_id}")
def run_page(request: Request, run_id: Name) -> HTMLResponse:
    with _session(request) as session:
        run = _find(session, run_id)
        result, acceptance = run.result, session.get(Acceptance, run.id)
        uncovered = EXCERPTS.validate_json(run.uncovered_json or "{}")
    values = {"run": run, "acceptance": acceptance, "uncovered": uncovered}
    return HTMLResponse(render_run("run.html", result, **values, **_visitor(request)))


@routes.get("/metrics")
def metrics(request: Request) -> Response:
    with _session(request) as session:
        queued, running = count_runs(session, RunState.QUEUED), count_runs(session, RunState.RUNNING)
        return Response(Snapshot(read_totals(session), queued, running).exposition(), media_type=CONTENT_TYPE_LATEST)


def _find(session: Session, run_id: str) -> Run:
    try:
        return session.get(Run, run_id) or find_run(session, run_id)
    except CujoError:
        raise HTTPException(404, "No run, or more than one, has an id that starts so. It may have expired.") from None


def _visitor(request: Request) -> dict[str, bool]:
    return {"signed_in": COOKIE in request.cookies}


def create_board(settings: BoardSettings, database: Database) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.database = database
    app.include_router(routes)
    app.add_exception_handler(AnyHTTPException, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    guard = BoardGuard(Access(settings, database), secure=(settings.url or "").startswith("https:"))

    @app.middleware("http")
    async def guarded(request: Request, route: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            response = await guard.answer(request, route)
        except OperationalError:
            problem = "The database does not answer, or its disk is full. Try again shortly."
            response = HTMLResponse(render("problem.html", problem=problem), 503)
        response.headers.update(_HEADERS)
        return response

    return app


def _explain(_request: Request, error: Exception) -> HTMLResponse:
    if isinstance(error, AnyHTTPException):
        return HTMLResponse(render("problem.html", problem=error.detail), error.status_code, error.headers)
    assert isinstance(error, RequestValidationError)
    problem = " ".join(f"{item['loc'][1]}: {item['msg']}." for item in error.errors())
    return HTMLResponse(render("problem.html", problem=problem), 400)
