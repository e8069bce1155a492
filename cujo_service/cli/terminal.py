"""The report that a person reads in a terminal. Everything is `Text`, so nothing from a box is taken as markup."""

from collections.abc import Iterator

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cujo_service.scan.result import Finding, ScanResult, Severity, TurnRecord, Verdict
from cujo_service.text import one_line, plural, visible

MAX_LISTED = 6

_VERDICTS = {
    Verdict.BLOCK: ("red", "Do not merge this as it is."),
    Verdict.INCONCLUSIVE: ("magenta", "Cujo could not see enough to say."),
    Verdict.WARN: ("yellow", "Nothing blocks this, but look at what follows."),
    Verdict.PASS: ("green", "Nothing new was observed."),
}
_COLOURS = {Severity.CRITICAL: "red", Severity.WARN: "yellow"}


def print_report(result: ScanResult) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 2_000  # a title stays on one line for `grep`
    for line in console.render_lines(Group(*_report(result)), pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text, soft_wrap=True)


def _report(result: ScanResult) -> Iterator[RenderableType]:
    colour, meaning = _VERDICTS[result.verdict]
    advisory = " The policy is advisory, so the exit code is 0." if result.mode == "advisory" else ""
    yield Text.assemble((result.verdict.upper(), f"bold {colour}"), f"  {meaning}{advisory}")
    for finding in result.notable:
        yield Text()
        yield from _finding(finding)
    yield Text()
    summary = Table.grid(padding=(0, 2))
    summary.add_column(style="bold", no_wrap=True)
    summary.add_column(overflow="fold")
    for label, text in _summary(result):
        summary.add_row(label, Text(visible(text)))
    yield summary


def _finding(finding: Finding) -> Iterator[RenderableType]:
    place = one_line(":".join(str(part) for part in (finding.path, finding.line) if part))
    yield Text.assemble(
        (finding.severity, f"bold {_COLOURS[finding.severity]}"), " ", (finding.rule, "bold"), "  ", place
    )
    yield Padding.indent(Text(one_line(finding.title, 500)), 2)
    if finding.detail:
        yield Padding.indent(Text(visible(finding.detail), style="dim"), 4)
    if finding.advice:
        yield Padding.indent(Text(one_line(finding.advice, 600), style="cyan"), 2)


def _summary(result: ScanResult) -> Iterator[tuple[str, str]]:
    yield "Tests", f"base: {result.tests.base}; head: {result.tests.head}"
    if result.dependencies:
        examined = [f"{each.name} {each.version or ''}".strip() for each in result.dependencies if each.examined]
        yield "Packages", f"{len(examined)} of {len(result.dependencies)} changed were examined{_some(examined, ': ')}"
    yield "Ran", "\n".join(f"{turn.name}: {_steps(turn)}" for turn in result.turns)
    if notes := [one_line(each.title, 200) for each in result.findings if each.severity is Severity.INFO]:
        yield (
            "Also",
            "\n".join(notes[:MAX_LISTED] + [f"and {len(notes) - MAX_LISTED} more"] * (len(notes) > MAX_LISTED)),
        )
    sensors = [sensor for turn in result.turns for sensor in turn.sensors]
    unarmed = list(dict.fromkeys(sensor.name for sensor in sensors if not sensor.armed))
    armed = list(dict.fromkeys(sensor.name for sensor in sensors if sensor.name not in unarmed))
    yield "Sensors", f"{', '.join(armed) or 'none'} armed"
    gaps = [f"what the {name} sensor watches" for name in unarmed] + [cap for each in result.turns for cap in each.caps]
    gaps += ["anything new: base and head are the same commit"] * (result.base == result.head)
    yield "Not seen", "\n".join([*gaps[:MAX_LISTED], "code that no step ran, that waits, or that hides from a sandbox"])
    yield "Run", f"{result.run_id}, {result.seconds:.1f} s in {result.sandbox}"


def _steps(turn: TurnRecord) -> str:
    names = [step.name for step in turn.steps]
    listed = _some(names) if len(names) <= MAX_LISTED else plural(len(names), "step")
    return (listed or "nothing") + (" (from the cache)" if turn.cached else "")


def _some(names: list[str], lead: str = "") -> str:
    return lead * bool(names) + one_line(", ".join(names[:MAX_LISTED])) + (", …" if len(names) > MAX_LISTED else "")
