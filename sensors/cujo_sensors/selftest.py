"""Before the first step, a real process does one thing for each sensor. One that misses it is not armed."""

import os
import sys
from collections.abc import Iterator

from cujo_sensors.evidence.events import Event
from cujo_sensors.layout import HOME, SCRATCH
from cujo_sensors.preload import HOOKS

_DECOY = f"{HOME}/.bash_history"
_NAMES = ("udp.invalid", "tcp.invalid")


class SelfTest:
    def __init__(self) -> None:
        self.canary = f"{SCRATCH}/{os.urandom(8).hex()}"  # to be treated as a sensitive path

    def command(self, proxy_port: int) -> list[str]:
        return [sys.executable, "-s", f"{HOOKS}/probe.py", _DECOY, self.canary, str(proxy_port), *_NAMES]

    def failures(self, events: list[Event]) -> Iterator[tuple[str, str]]:
        """Each sensor that failed, and what it missed."""

        def saw(sensor: str, kind: str, target: str) -> bool:
            return any((each.kind, each.target) == (kind, target) and sensor in each.seen for each in events)

        checks = {
            "decoy": ("an open of a decoy", saw("decoy", "decoy", _DECOY)),
            "proxy": ("look-ups, direct and through a tunnel", all(saw("proxy", "lookup", name) for name in _NAMES)),
            "fsdiff": ("a file that was written and removed", saw("fsdiff", "write", self.canary)),
            "audit": ("Python opening a file", saw("audit", "write", self.canary) or saw("audit", "decoy", _DECOY)),
            "kernel": ("an open for writing", saw("kernel", "write", self.canary)),
        }
        for sensor, (act, passed) in checks.items():
            if not passed:
                yield sensor, f"its self-test did not see {act}"
