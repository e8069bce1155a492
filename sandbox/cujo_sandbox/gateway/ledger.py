"""The record of one step's tunnels, folded so that a box cannot make it grow without end."""

from dataclasses import asdict, dataclass

from cujo_sandbox.gateway.policy import MAX_NAME

MAX_ROWS = 500  # allowed ones, and as many refused, so that neither kind can crowd the other out
OTHERS = "(other hosts)"


@dataclass
class Attempt:
    host: str = ""
    port: int = 0
    allowed: bool = False
    reason: str = ""
    count: int = 1
    sent: int = 0
    received: int = 0


class Ledger:
    def __init__(self) -> None:
        self._rows: dict[bool, dict[tuple[str, int, str], Attempt]] = {False: {}, True: {}}

    def add(self, attempt: Attempt) -> None:
        rows = self._rows[attempt.allowed]
        key = (attempt.host[:MAX_NAME], attempt.port, attempt.reason)
        if key not in rows and len(rows) >= MAX_ROWS:
            key = (OTHERS, 0, f"more than {MAX_ROWS} different tunnels")
        host, port, reason = key
        row = rows.setdefault(key, Attempt(host, port, attempt.allowed, reason, count=0))
        row.count += attempt.count
        row.sent += attempt.sent
        row.received += attempt.received

    def rows(self) -> list[dict[str, object]]:
        return [asdict(row) for rows in self._rows.values() for row in rows.values()]
