"""What a scan did check, as short statements."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from cujo_service.report.packages import how_woken
from cujo_service.scan.model.result import Coverage, Environment, LineRange, Phase, ScanResult, TestCounts, Tests
from cujo_service.text import plural

MAX_NAMES = 8
_NOUNS = {Phase.INSTALL: "install", Phase.TEST: "tests"}


@dataclass(frozen=True)
class Fact:
    """Read as "label: text: names"."""

    label: str
    text: str = ""
    names: tuple[str, ...] = ()  # shown as code
    is_trouble: bool = False

    @property
    def shown(self) -> tuple[str, ...]:
        return self.names[:MAX_NAMES]

    @property
    def more(self) -> str:
        return f" and {len(self.names) - MAX_NAMES:,} more" if len(self.names) > MAX_NAMES else ""

    def __str__(self) -> str:
        """Without the label."""
        return ": ".join(filter(None, (self.text, ", ".join(self.shown) + self.more)))


@dataclass(frozen=True)
class TestProgress:
    """How far head's tests got. Counts alone would make a run that hung look like one that passed."""

    counts: TestCounts
    stop: str = ""  # why some or all of them have no result

    @classmethod
    def of(cls, result: ScanResult) -> Self:
        steps = [step for turn in result.turns if turn.name == "head" for step in turn.steps]
        stops = [f"the {_NOUNS[step.phase]} timed out" for step in steps if step.timed_out and step.phase in _NOUNS]
        if result.tests.unfinished:
            stops.append(result.tests.unfinished)
        return cls(result.tests.head, next(iter(stops), ""))

    def __str__(self) -> str:
        if not self.stop:
            return str(self.counts)
        return f"{self.stop}; {self.counts}" + (" by then" if self.counts != TestCounts() else "")


@dataclass(frozen=True)
class Checks:
    test_progress: TestProgress
    tests: Fact
    dependencies: Fact
    sensors: Fact
    environment: Fact | None
    coverage: Fact | None
    steps: Fact | None
    tried: Fact | None  # it stands in place of the tests, of which `cujo try` runs none
    outcomes: tuple[Fact, ...]  # tests by what became of them, in so far as no finding names them

    @classmethod
    def of(cls, result: ScanResult, *, has_gaps: bool) -> Self:
        steps = dict.fromkeys(step.name for turn in result.turns if turn.side == "head" for step in turn.steps)
        progress = TestProgress.of(result)
        return cls(
            test_progress=progress,
            tests=_tests(result, progress),
            dependencies=_dependencies(result, has_gaps),
            sensors=_sensors(result),
            environment=_environment(result.environment),
            coverage=_coverage(result.coverage),
            steps=Fact("Steps", names=tuple(steps)) if steps else None,
            tried=Fact("Tried", result.tried) if result.tried else None,
            outcomes=tuple(_outcomes(result.tests)),
        )

    @property
    def facts(self) -> tuple[Fact, ...]:
        subject = self.tried or self.tests
        ordered = subject, *self.outcomes, self.coverage, self.dependencies, self.environment, self.steps
        return (*filter(None, ordered), self.sensors)


def lines(span: LineRange) -> str:
    return f"{span.path}:{span.line}" + (f"-{span.end_line}" if span.end_line > span.line else "")


def _tests(result: ScanResult, progress: TestProgress) -> Fact:
    tests = result.tests
    base = "on base, from the cache" if any(turn.cached and turn.name == "base" for turn in result.turns) else "on base"
    compared = f"as {base}" if tests.head == tests.base and not progress.stop else f"{base}: {tests.base}"
    return Fact("Tests", f"{progress} ({compared})", is_trouble=bool(tests.regressions or progress.stop))


def _outcomes(tests: Tests) -> Iterator[Fact]:
    named = {"Now passing": tests.fixed, "Failing on both": tests.still_failing, "New and skipped": tests.new_skipped}
    return (Fact(label, names=names) for label, names in named.items() if names)


def _dependencies(result: ScanResult, has_gaps: bool) -> Fact:
    if not result.dependencies:
        if any(finding.rule == "not-examined" for finding in result.notable):
            return Fact("Dependencies", "none examined")
        # Something that was left out may hold dependencies.
        return Fact("Dependencies", "no change in what was checked" if has_gaps else "no change found")
    examined, total = sum(package.examined for package in result.dependencies), len(result.dependencies)
    woken = f"; {how_woken(result.dependencies)}" if all(package.woken for package in result.dependencies) else ""
    return Fact("Dependencies", f"{examined:,} of {total:,} examined{woken}", is_trouble=examined < total)


def _sensors(result: ScanResult) -> Fact:
    sensors = [sensor for turn in result.turns for sensor in turn.sensors]
    names = {sensor.name for sensor in sensors}
    armed = names - {sensor.name for sensor in sensors if not sensor.armed}
    return Fact("Sensors", f"{len(armed)} of {len(names)} armed", tuple(sorted(armed)), armed != names)


def _environment(environment: Environment) -> Fact | None:
    used = [f"{tool} {version}" for tool, version in environment.tools.items()]
    used += [name for name in environment.services if name not in environment.tools]
    if not used:
        return None
    text = ", ".join(used) + (", read from" if environment.read_from else "")
    return Fact("Environment", text, environment.read_from)


def _coverage(coverage: Coverage | None) -> Fact | None:
    if not (coverage and coverage.changed_lines):
        return None
    text = f"{coverage.ran:,} of {plural(coverage.changed_lines, 'changed line')} ran"
    return Fact("Coverage", f"{text}; not run" if coverage.not_run else text, tuple(map(lines, coverage.not_run)))
