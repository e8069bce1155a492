"""Interleaved runs, so that a slow minute falls on every contender alike."""

import os
import statistics
import time
from collections.abc import Callable, Mapping

# Docker is measured where an engine is named, as in the tests.
KINDS = ("bubblewrap", "docker") if os.environ.get("DOCKER_HOST") else ("bubblewrap",)


def medians(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Seconds, by name."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            began = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - began)
    return {name: statistics.median(each) for name, each in seconds.items()}
