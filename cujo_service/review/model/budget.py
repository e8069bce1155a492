"""What one conversation may spend. Tokens are charged before a request, and corrected once the reply says."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from cujo_service.settings.model import ModelSettings
from cujo_service.store.database import Database, now
from cujo_service.store.model_usage import charge
from cujo_service.store.totals import add_totals
from cujo_service.telemetry.metrics import TOKENS

MAX_REPLY_TOKENS: int = ModelSettings.model_fields["max_reply_tokens"].default
BYTES_PER_TOKEN = 3  # English takes about 4
_LAST_CALLS = 3


class GaveUpError(Exception):
    """The conversation cannot go on. The message says why, in the host's words."""


def estimate_tokens(request: object) -> int:
    return len(json.dumps(request, ensure_ascii=False).encode(errors="replace")) // BYTES_PER_TOKEN + 1


@dataclass
class Bill:
    """What a request is taken to cost. It starts at the most, so that a crash or a silent reply is never free."""

    tokens: int


class Budget:
    def __init__(self, settings: ModelSettings, db: Database, run_id: str) -> None:
        self._settings, self._db, self._run_id = settings, db, run_id
        self._last_reserved = 0
        self.tokens = 0
        self.calls = 0

    @contextmanager
    def paying_for(self, request: object) -> Iterator[Bill]:
        reserved = self._last_reserved = estimate_tokens(request) + self._settings.max_reply_tokens
        if self.tokens + reserved > self._settings.max_tokens:
            raise GaveUpError("the budget of tokens is spent")
        day = now().date().isoformat()
        with self._db.begin() as session:
            if not charge(session, day, self._run_id, reserved, self._settings.daily_tokens):
                raise GaveUpError("the daily cap on tokens is reached")
        bill = Bill(reserved)
        try:
            yield bill
        finally:
            self.tokens += bill.tokens
            with self._db.begin() as session:
                charge(session, day, self._run_id, bill.tokens - reserved)
                add_totals(session, {TOKENS: bill.tokens})

    def spend_call(self) -> None:
        if self.calls >= self._settings.max_calls:
            raise GaveUpError("the budget of tool calls is spent")
        self.calls += 1

    @property
    def nearly_spent(self) -> bool:
        few_tokens = self.tokens + _LAST_CALLS * self._last_reserved > self._settings.max_tokens
        return few_tokens or self.calls + _LAST_CALLS > self._settings.max_calls
