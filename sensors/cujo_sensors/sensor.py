"""What every sensor is to the supervisor."""

from collections.abc import Callable
from typing import Any

from cujo_sensors.wire import Row, Step, text


class Sensor:
    name: str
    # Why it cannot be relied on: from now on, or for this step alone.
    broken = ""
    fault = ""

    def arm(self) -> None:
        """Once, after checkout."""

    def start(self, step: Step) -> None:
        """Before a step. What happened since the last one is the supervisor's own doing."""

    def finish(self) -> None:
        """After the step's last process has gone."""

    def attempt(self, action: Callable[..., object], *args: Any) -> None:
        try:
            action(*args)
        except Exception as error:  # noqa: BLE001 - a crash would lose what the other sensors saw
            self.fault = self.fault or f"{type(error).__name__}: {error}"

    def health(self) -> Row:
        reason = self.broken or self.fault
        return {"sensor": self.name, "armed": not reason, "reason": text(reason)}
