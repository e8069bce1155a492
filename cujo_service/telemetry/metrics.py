"""The Prometheus metrics: what a run adds to them, and their text form.

No process keeps a count of its own. Totals live in the database, so any board reports those of every worker.
No label holds a repository's name or anything from a pull request.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from cujo_sandbox.reports import SENSORS
from cujo_service.scan.model.result import ScanResult, Verdict

Series = tuple[str, str]  # a metric, and its one label's value

TOKENS: Series = ("cujo_model_tokens", "")
BUCKETS = ("1", "2", "5", "10", "30", "60", "120", "300", "600", "1800", "3600", "+Inf")

# Known values are exported from zero: Prometheus sees no increase in a series that first appears at one.
_COUNTERS = {
    "cujo_runs": ("Runs that have ended.", "outcome", (*Verdict, "failed", "superseded")),
    "cujo_unarmed_sensors": ("Boxes in which a sensor was not armed throughout.", "sensor", SENSORS),
    "cujo_notifications": ("Tries at telling a recipient of a run.", "outcome", ("sent", "retried", "dropped")),
}
_HISTOGRAMS = {
    "cujo_queue_wait_seconds": "From a run's request to its start.",
    "cujo_run_duration_seconds": "From a run's start to its verdict.",
}


def run_amounts(outcome: str, waited: float | None, ran: float, result: ScanResult | None) -> dict[Series, float]:
    """What one ended run adds. `waited` is None if it never started."""
    amounts: dict[Series, float] = {("cujo_runs", outcome): 1}
    if waited is not None:
        amounts |= _observe("cujo_queue_wait_seconds", waited)
    if result:
        amounts |= _observe("cujo_run_duration_seconds", ran)
        unarmed = [sensor.name for turn in result.turns for sensor in turn.sensors if not sensor.armed]
        amounts |= {("cujo_unarmed_sensors", name): unarmed.count(name) for name in unarmed}
    return amounts


def _observe(metric: str, seconds: float) -> dict[Series, float]:
    buckets = {(metric, bound): 1 for bound in BUCKETS if seconds <= float(bound)}
    return {**buckets, (metric, "sum"): max(seconds, 0)}  # two machines' clocks may differ


@dataclass(frozen=True)
class Snapshot:
    totals: Mapping[Series, float]
    queued: int
    running: int

    def exposition(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("cujo_queue_depth", "Runs that wait for a worker.", self.queued)
        yield GaugeMetricFamily("cujo_running_scans", "Runs that a worker has started.", self.running)
        yield CounterMetricFamily(TOKENS[0], "Tokens that the model has used.", self._total(*TOKENS))
        for name, (meaning, label, values) in _COUNTERS.items():
            counter = CounterMetricFamily(name, meaning, labels=[label])
            for value in values:
                counter.add_metric([value], self._total(name, value))
            yield counter
        for name, meaning in _HISTOGRAMS.items():
            buckets = [(bound, self._total(name, bound)) for bound in BUCKETS]
            yield HistogramMetricFamily(name, meaning, buckets, self._total(name, "sum"))

    def _total(self, metric: str, label: str) -> float:
        return self.totals.get((metric, label), 0)
