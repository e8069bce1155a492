"""Brings one recipient up to date with one run.

It sends the run as it is now, and records what it sent. So it is safe to repeat and to run late: after an outage, the
first try shows the verdict and the others find nothing to do.
"""

import asyncio
from http import HTTPStatus

from sqlalchemy import delete, select

from cujo_service.authority import audit
from cujo_service.authority.chain import digest, sha256
from cujo_service.authority.principal import CUJO
from cujo_service.notify.card import Card, headline, make_card
from cujo_service.notify.errors import DeliveryError
from cujo_service.notify.post import post_event, post_trace
from cujo_service.notify.recipients import COLLECTOR, WEBHOOK, Listener, listeners, recipients
from cujo_service.redact import redact
from cujo_service.scan.model.result import ScanResult, Verdict
from cujo_service.settings import Settings
from cujo_service.settings.notify import WebhookAddress
from cujo_service.store.database import Database
from cujo_service.store.grants import Acceptance
from cujo_service.store.notifications import Notification, Watch
from cujo_service.store.runs import Run


def deliver(db: Database, settings: Settings, run_id: str, recipient: str) -> bool:
    """Whether there was anything to send. Raises DeliveryError."""
    with db.read() as session:
        run = session.get(Run, run_id)
        if run is None or recipient not in recipients(session, settings, run):
            return False
        notice = session.get(Notification, (run_id, recipient)) or Notification(
            run_id=run_id, recipient=recipient, sent=""
        )
        listener = listeners(session, settings.discord, run).get(recipient)
        result, acceptance = run.result, session.get(Acceptance, run_id)
    if listener:
        card = make_card(run, result, acceptance, settings.board.link(run.id))
        return _tell_discord(db, settings, listener, run, card, notice)
    if notice.sent:
        return False
    if recipient == WEBHOOK:
        described = run.describe() | {"title": redact(run.title), "page_url": settings.board.link(run.id)}
        payload = {"run": described, "result": result and result.model_dump(mode="json")}
        post_event(settings.webhook, f"run.{run.state}", run.id, payload)
    elif recipient == COLLECTOR:
        post_trace(settings.telemetry, _trace(run, result))
    notice.sent = run.state
    _record(db, run, notice, "event")
    return True


def _tell_discord(
    db: Database, settings: Settings, listener: Listener, run: Run, card: Card, notice: Notification
) -> bool:
    wanted = digest(card)
    role = listener.ping_role if run.verdict is Verdict.BLOCK and not notice.pinged else None
    if (wanted == notice.sent and not role) or _is_deleted(db, listener.address, notice):
        return False

    async def send() -> None:
        from cujo_service.notify.channels import open_channel

        async with open_channel(settings.discord, listener.address) as channel:
            if wanted != notice.sent:
                nonce = _nonce(notice, f"card after {notice.message_id}")
                notice.message_id, notice.sent = await channel.show(card, notice.message_id, nonce), wanted
                _record(db, run, notice, "card")
            if role:
                await channel.ping(role, headline(run), _nonce(notice, "ping"))
                notice.pinged = True
                _record(db, run, notice, "ping")

    try:
        asyncio.run(send())
    except DeliveryError as error:
        _forget_if_deleted(db, listener.address, error, notice)
        raise
    return True


def _tombstone(address: WebhookAddress) -> str:
    """Stands in a notice, in place of what was sent. A corrected address has another."""
    return f"deleted {sha256(f'{address.id} {address.token}')[:16]}"


def _is_deleted(db: Database, address: WebhookAddress | int, notice: Notification) -> bool:
    """Discord bans whoever keeps calling deleted webhooks."""
    if not isinstance(address, WebhookAddress):
        return False
    with db.read() as session:
        marks = select(Notification).filter_by(recipient=notice.recipient, sent=_tombstone(address))
        return bool(session.scalar(select(marks.exists())))


def _forget_if_deleted(db: Database, address: WebhookAddress | int, error: DeliveryError, notice: Notification) -> None:
    if isinstance(address, WebhookAddress):
        if error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND):
            notice.sent = _tombstone(address)
            with db.begin() as session:
                session.merge(notice)
    elif error.status == HTTPStatus.NOT_FOUND:
        with db.begin() as session:
            session.execute(delete(Watch).where(Watch.channel_id == address))


def _nonce(notice: Notification, purpose: str) -> str:
    """The same on every try, and within Discord's 25 characters."""
    return sha256(f"{notice.run_id} {notice.recipient} {purpose}")[:25]


def _record(db: Database, run: Run, notice: Notification, what: str) -> None:
    with db.begin() as session:
        session.merge(notice)
        details = {"recipient": notice.recipient, "sent": what}
        audit.append(
            session, "notify", CUJO, cause=f"run {run.state}", run_id=run.id, repository=run.repository, **details
        )


def _trace(run: Run, result: ScanResult | None) -> bytes:
    from cujo_service.telemetry.traces import Trace

    started, ended = run.started_at or run.created_at, run.finished_at or run.created_at
    attributes = {"run_id": run.id, "repository": run.repository, "outcome": str(run.verdict or run.state)}
    return Trace(run.id, started).encode((ended - started).total_seconds(), attributes, result.turns if result else ())
