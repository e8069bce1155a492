"""GitHub never retries a delivery that failed, but will send it again for three days when asked."""

from datetime import datetime

import structlog

from cujo_service.github.api import GitHubError
from cujo_service.github.app import Attempt
from cujo_service.github.events import EVENTS
from cujo_service.service.context import Service
from cujo_service.service.intake.events import delivery_key
from cujo_service.service.queue import Lane, job

_HOPELESS = (400, 413)

log = structlog.get_logger()


@job("missed-deliveries", Lane.DELIVERIES)
def ask_for_missed(service: Service, *, since: str) -> None:
    failed: dict[str, Attempt] = {}
    settled: set[str] = set()
    for attempt in service.github.attempts(datetime.fromisoformat(since)):
        if attempt.status_code in range(200, 300) or attempt.status_code in _HOPELESS:
            settled.add(attempt.guid)
        elif attempt.event in EVENTS:
            failed[attempt.guid] = attempt
    for attempt in sorted(failed.values(), key=lambda attempt: attempt.delivered_at):
        if attempt.guid in settled or service.queue.has(delivery_key(attempt.guid)):
            continue
        try:
            service.github.redeliver(attempt)
            log.info("asked for a missed delivery", guid=attempt.guid)
        except GitHubError as error:
            log.warning("a missed delivery is gone", guid=attempt.guid, error=str(error))
