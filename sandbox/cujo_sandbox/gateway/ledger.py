"""The record of one step's connections, folded so that a box cannot make it grow without end."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

from cujo_sandbox.gateway.policy import MAX_NAME

if TYPE_CHECKING:  # the gateway's process does without pydantic
    from cujo_sandbox.reports import Cause

MAX_ROWS = 500  # allowed ones, and as many refused, so that neither kind can crowd the other out
MAX_REQUEST = 200  # characters
MAX_FOLLOWED = 10_000  # addresses whose trouble, or whose expected content, is remembered
# A client that hangs up after this much silence, over all its tries, was kept waiting. The least patient waits 15 s.
STALL_SECONDS = 5
OTHERS = "(other hosts)"


@dataclass
class Attempt:
    """`GatewayRow` describes the fields."""

    host: str = ""
    port: int = 0
    allowed: bool = False
    reason: str = ""
    count: int = 1
    sent: int = 0
    received: int = 0
    cause: "Cause" = ""
    named: str = ""
    request: str = ""

    def refuse(self, cause: "Cause", reason: str) -> None:
        self.allowed, self.cause, self.reason = False, cause, reason

    def refuse_other_name(self, name: str | None) -> None:
        self.named = (name or "").lower()[:MAX_NAME]
        self.refuse("other-name", f"the TLS hello names {self.named or 'no host'}")


class Ledger:
    def __init__(self) -> None:
        self._rows: dict[tuple[bool, bool], dict[tuple[str, int, str], Attempt]] = {}
        self._troubles: dict[str, Attempt] = {}  # by address, until a later try succeeds
        self._silences: dict[str, float] = {}
        self.redirected: dict[str, str] = {}  # where a registry has sent a client, to the sign of what was asked for

    def note_trouble(self, url: str, trouble: Attempt) -> None:
        if url in self._troubles or len(self._troubles) < MAX_FOLLOWED:
            self._troubles[url] = trouble
        else:
            self.add(trouble)

    def note_silence(self, url: str, seconds: float, trouble: Attempt) -> None:
        """Notes that a client gave up on an address while it waited for the registry."""
        seconds += self._silences.get(url, 0)
        if seconds >= STALL_SECONDS:
            self.note_trouble(url, trouble)
        elif url in self._silences or len(self._silences) < MAX_FOLLOWED:
            self._silences[url] = seconds

    def note_answer(self, url: str) -> None:
        """Forgets an address's trouble. One that a retry overcame must not excuse a broken install."""
        self._troubles.pop(url, None)

    def note_redirect(self, url: str, sign: str) -> None:
        if len(self.redirected) < MAX_FOLLOWED:
            self.redirected[url] = sign

    def add(self, attempt: Attempt) -> None:
        # Writes have room of their own: there are few registries, and a flood of other refusals must not hide one.
        rows = self._rows.setdefault((attempt.allowed, attempt.cause == "write"), {})
        first = replace(attempt, host=attempt.host[:MAX_NAME], request=attempt.request[:MAX_REQUEST])
        if (first.host, first.port, first.reason) not in rows and len(rows) >= MAX_ROWS:
            first = Attempt(OTHERS, 0, attempt.allowed, f"more than {MAX_ROWS} different tunnels", cause="too-many")
        row = rows.setdefault((first.host, first.port, first.reason), replace(first, count=0, sent=0, received=0))
        row.count += attempt.count
        row.sent += attempt.sent
        row.received += attempt.received

    def rows(self) -> list[dict[str, object]]:
        while self._troubles:
            self.add(self._troubles.popitem()[1])
        return [asdict(row) for _, rows in sorted(self._rows.items()) for row in rows.values()]
