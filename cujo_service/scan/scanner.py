"""The way in: scan a pull request, or run a probe or a trial fix against it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Event

from cujo_sandbox.box import SandboxError
from cujo_sandbox.sandbox import Sandbox
from cujo_sandbox.scratch import scratch_folder
from cujo_service.errors import CujoError
from cujo_service.redact import hiding
from cujo_service.scan.model.observations import Observations
from cujo_service.scan.model.result import ScanResult, Verdict
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.planning.routes.registry_facts import RegistryFacts
from cujo_service.scan.request import Progress, ScanRequest
from cujo_service.scan.rule_book import judge
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.cache import ReportCache
from cujo_service.scan.turns.parallel import Threads
from cujo_service.scan.turns.precedent import with_precedents
from cujo_service.scan.turns.probes import FixTrial, Probe, run_probes, try_fix
from cujo_service.scan.turns.schedule import Observer
from cujo_service.settings import Settings


@dataclass(frozen=True)
class Scan:
    result: ScanResult
    observations: Observations


def _unheard(_progress: Progress) -> None:
    pass


class Scanner:
    """One serves a whole process, from any thread. Setting `cancel` removes the boxes and raises `CancelledError`."""

    def __init__(self, sandbox: Sandbox, settings: Settings) -> None:
        self.sandbox = sandbox
        self._settings = settings.scan
        self._secrets = settings.secret_values
        self._cache = ReportCache(settings.home / "reports", settings.scan.cache_days)

    @classmethod
    @contextmanager
    def open(cls, settings: Settings) -> Iterator["Scanner"]:
        with _explained(), Sandbox.open(settings.sandbox, settings.box.options(settings.home)) as sandbox:
            yield cls(sandbox, settings)

    def scan(
        self, request: ScanRequest, *, progress: Callable[[Progress], None] = _unheard, cancel: Event | None = None
    ) -> Scan:
        with self.boxes(request, progress, cancel) as boxes:
            observer = Observer(boxes, self._settings, self._cache)
            seen = observer.observe()
            result = judge(seen)
            if woken := {each.path for each in result.notable if each.woken_by and each.path and not each.package}:
                seen = observer.with_base_woken(seen, woken)
                result = judge(seen)
            seen, result = _with_precedents(boxes, seen, result)
            # The world may have moved since a report was cached, so none is enough to hold up a merge.
            if result.verdict in (Verdict.BLOCK, Verdict.INCONCLUSIVE) and any(turn.cached for turn in seen.turns):
                seen = observer.without_cache(seen)
                seen, result = _with_precedents(boxes, seen, judge(seen))
            observer.remember_flaky(seen, result.tests.flaky)
        return Scan(result, seen)

    def probe(self, request: ScanRequest, scripts: Sequence[str], *, cancel: Event | None = None) -> list[Probe]:
        with self.boxes(request, _unheard, cancel) as boxes:
            return run_probes(boxes, scripts)

    def try_fix(
        self, request: ScanRequest, files: Mapping[str, str], regressions: Sequence[str], *, cancel: Event | None = None
    ) -> FixTrial:
        with self.boxes(request, _unheard, cancel) as boxes:
            return try_fix(boxes, files, regressions)

    @contextmanager
    def boxes(
        self, request: ScanRequest, progress: Callable[[Progress], None], cancel: Event | None = None
    ) -> Iterator[Boxes]:
        """Plans the request, and gives what opens its boxes."""
        with _explained(), hiding(self._secrets), scratch_folder() as scratch:
            requirements = partial(self.sandbox.requirements, logins=request.registry_logins)
            facts = RegistryFacts(lambda: self.sandbox.usual_sources(), requirements)
            plan = Plan.of(request, self._settings, facts)
            yield Boxes(self.sandbox, request, plan, Threads(cancel or Event()), progress, scratch)


def _with_precedents(boxes: Boxes, seen: Observations, result: ScanResult) -> tuple[Observations, ScanResult]:
    more = with_precedents(boxes, seen, result.findings)
    return (seen, result) if more is seen else (more, judge(more))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except SandboxError as error:
        raise CujoError(str(error)) from error
    except OSError as error:
        raise CujoError(f"The scan could not use this machine's files: {error}. Check TMPDIR and CUJO_HOME.") from error
