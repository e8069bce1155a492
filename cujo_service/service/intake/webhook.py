"""The webhook: verify, record, answer. It never waits for GitHub or for a scan."""

import asyncio
import hashlib
import hmac
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile

import structlog
from pydantic import ValidationError
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from cujo_service.github.events import parse_event
from cujo_service.service.context import Service
from cujo_service.service.disks import full_folder
from cujo_service.service.intake.events import delivery_key, handle_delivery
from cujo_service.text import one_line

MAX_BODY_BYTES = 25 * 2**20  # GitHub delivers nothing larger
MAX_UPLOAD_SECONDS = 30
_IN_MEMORY_BYTES = 2**18
_GUID = re.compile(r"[\w-]{1,100}", re.ASCII)

log = structlog.get_logger()


def ingress(service: Service, secret: str) -> Starlette:
    async def webhook(request: Request) -> Response:
        body = await _signed_body(request, secret.encode())
        guid = request.headers.get("x-github-delivery", "")
        if not _GUID.fullmatch(guid):
            guid = hashlib.sha256(body).hexdigest()
        recorded = await run_in_threadpool(_record, service, request.headers.get("x-github-event", ""), guid, body)
        return JSONResponse({"status": "queued"}, 202) if recorded else JSONResponse({"status": "ignored"})

    def healthz(_request: Request) -> Response:
        if full_folder(service):
            return JSONResponse({"status": "the disk is full"}, 503)
        with service.db.read() as session:
            session.execute(select(1))
        return JSONResponse({"status": "ok"})

    def database_down(_request: Request, error: Exception) -> Response:
        log.error("the database does not answer", error=str(getattr(error, "orig", "")))
        return JSONResponse({"status": "the database does not answer"}, 503)

    routes = [Route("/webhook", webhook, methods=["POST"]), Route("/healthz", healthz)]
    return Starlette(routes=routes, exception_handlers={DBAPIError: database_down})


async def _signed_body(request: Request, secret: bytes) -> bytes:
    """Until the signature has been checked a large body stays on disk, so that strangers cannot fill the memory."""
    digest = hmac.new(secret, digestmod="sha256")
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as spool:
        try:
            async with asyncio.timeout(MAX_UPLOAD_SECONDS):
                async for piece in _bounded(request):
                    digest.update(piece)
                    spool.write(piece)
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, "The body did not arrive.") from None
        signature = request.headers.get("x-hub-signature-256", "")
        if not hmac.compare_digest(signature.encode(), f"sha256={digest.hexdigest()}".encode()):
            log.warning("a delivery's signature is wrong; check CUJO_GITHUB_WEBHOOK_SECRET")
            raise HTTPException(401, "X-Hub-Signature-256 does not match the body.")
        spool.seek(0)
        return spool.read()


async def _bounded(request: Request) -> AsyncIterator[bytes]:
    pieces, size = request.stream(), 0
    if int(request.headers.get("content-length", 0)) <= MAX_BODY_BYTES:
        async for piece in pieces:
            if (size := size + len(piece)) > MAX_BODY_BYTES:
                break
            yield piece
        else:
            return
    # A client that is cut off while it is still sending sees a broken connection, and not the answer.
    with suppress(TimeoutError):
        async with asyncio.timeout(2):
            async for _ in pieces:
                pass
    raise HTTPException(413, "The body is larger than 25 MB.")


def _record(service: Service, name: str, guid: str, body: bytes) -> bool:
    try:
        event = parse_event(name, body)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the body (its content type must be application/json)"
        raise HTTPException(400, one_line(f"Malformed delivery: {where}: {problem['msg']}")) from None
    if event:
        order = handle_delivery(guid=guid, name=name, payload=event.model_dump(mode="json"))
        service.inbox.record(order, event.subject, delivery_key(guid))
    return event is not None
