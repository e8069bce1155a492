"""Shows in a run's check what its boxes are doing, while the scan lasts."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import structlog
from sqlalchemy.exc import DBAPIError

from cujo_service.github.api import GitHubError, UnavailableError
from cujo_service.redact import redact
from cujo_service.review.markdown import code
from cujo_service.scan.request import Progress
from cujo_service.service.context import Service
from cujo_service.service.queue import Lane, job
from cujo_service.store.runs import Run, RunState
from cujo_service.text import one_line

MAX_LINES = 20
MAX_LINE = 100  # characters

log = structlog.get_logger()


@contextmanager
def showing_progress(service: Service, run: Run) -> Iterator[Callable[[Progress], None]]:
    """Gives the function that hears a scan's progress. A thread passes on what it last heard, now and then."""
    under_way: dict[str, str] = {}  # a line for each turn, the latest last
    ended, interval = Event(), service.settings.github.progress_seconds

    def hear(progress: Progress) -> None:
        under_way.pop(progress.turn, None)
        if not progress.done:
            under_way[progress.turn] = one_line(redact(f"{progress.turn}: {progress.doing}"), MAX_LINE)

    def pass_on() -> None:
        shown: list[str] = []
        # The waits are uneven, or the same scan would always come first, and take each interval's one update.
        while not ended.wait(interval * random.uniform(1, 1.5)):
            lines = list(under_way.values())[-MAX_LINES:]
            with suppress(DBAPIError):  # the scan itself needs no database
                if lines and lines != shown and _offer(service, run, lines, interval):
                    shown = lines

    if interval:
        Thread(target=pass_on, name=f"progress-{run.id}", daemon=True).start()
    try:
        yield hear
    finally:
        ended.set()


def _offer(service: Service, run: Run, lines: list[str], interval: int) -> bool:
    """Queues an update, and returns whether it did. GitHub limits an installation's writes, so it gets one an interval.

    All workers give an interval's update the same key, which the queue takes once.
    """
    key = f"progress-{run.installation_id}-{time.time() // interval:.0f}"
    if service.queue.has(key):
        return False
    with service.db.begin() as session:
        service.queue.add(session, show_progress(run.id, lines), run.target, key=key)
    return True


@job("progress", Lane.POSTS)
def show_progress(service: Service, run_id: str, lines: list[str]) -> None:
    """Puts the lines in the check. It shares a partition with the check's other updates, so it undoes no conclusion."""
    run = service.run(run_id)
    if run.state is not RunState.RUNNING or run.check_id is None:
        return
    steps = "\n".join(f"- {code(line, MAX_LINE)}" for line in lines)
    summary = f"Run {code(run.id)} of {code(run.head_sha[:12])} is at:\n\n{steps}"
    try:
        output = {"title": f"Running ({lines[-1]})", "summary": summary}
        service.remote(run).update_check(run.check_id, {"status": "in_progress", "output": output})
    except (GitHubError, UnavailableError) as error:  # by another try it would be out of date
        log.warning("progress not shown", reason=str(error))
