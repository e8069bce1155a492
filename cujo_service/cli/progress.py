"""Shows on standard error what each box is doing: live in a terminal, and a line a step elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cujo_service.scan.request import Progress, ScanRequest
from cujo_service.text import one_line


@contextmanager
def live_progress(subject: ScanRequest | str) -> Iterator[Callable[[Progress], None]]:
    """`subject` is the scan, or else the line that says what is being done."""
    if isinstance(subject, ScanRequest):
        commits = f"Scanning commit {subject.head[:10]} against {subject.base[:10]}"
        subject = f"Trying {subject.tried}" if subject.tried else commits
    print(subject, file=sys.stderr)
    if not sys.stderr.isatty():
        yield _log
        return
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    spinner, finished = ("line", "+") if console.options.ascii_only else ("dots", "✓")
    columns = (
        bars.SpinnerColumn(spinner, finished_text=finished),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.description}", style="bold", markup=False),
        bars.TextColumn("{task.fields[doing]}", markup=False),
    )
    rows: dict[str, bars.TaskID] = {}
    with bars.Progress(*columns, console=console, transient=True) as display:

        def show(progress: Progress) -> None:
            if progress.turn not in rows:
                rows[progress.turn] = display.add_task(progress.turn, total=1, doing="")
            display.update(rows[progress.turn], completed=int(progress.done), doing=one_line(progress.doing, 70))

        yield show


def _log(progress: Progress) -> None:
    sys.stderr.write(f"  {progress.turn}: {one_line(progress.doing, 100)}\n")
