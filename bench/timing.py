"""Interleaved runs, so that a slow minute falls on every contender alike."""

import os
import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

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


def steps_of(result: Any) -> str:
    """Return where a scan's time went, given its JSON: each step that was not cached, with its seconds."""
    steps = ((turn["name"], step) for turn in result["turns"] if not turn["cached"] for step in turn["steps"])
    return "; ".join(f"{turn}: {step['name']} {step['seconds']:.1f}" for turn, step in steps)
