"""What every turn of one scan knows."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from cujo_sandbox.sandbox import Sandbox
from cujo_service.scan.model.observations import Side
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.request import Progress, ScanRequest
from cujo_service.scan.turns.parallel import Threads


@dataclass
class ScanContext:
    sandbox: Sandbox
    request: ScanRequest
    plan: Plan
    threads: Threads
    progress: Callable[[Progress], None]
    began: float = field(default_factory=time.monotonic, init=False)
    day: date = field(default_factory=lambda: datetime.now(UTC).date(), init=False)

    def commit(self, side: Side) -> str:
        return self.request.base if side == "base" else self.request.head
