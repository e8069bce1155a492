"""`kill -9` at each stage of a scan. Several pull requests are each stopped at another stage, so one kill meets all."""

import ctypes
import signal
from contextlib import closing
from pathlib import Path

import pytest

from cujo_service.authority import audit
from cujo_service.store.database import Database
from tests.repos import BROKEN_ROUNDING
from tests.service.harness import PATIENCE, installed_app
from tests.service.samples import SlowTest, conclusions, states

pytestmark = [pytest.mark.sandbox, pytest.mark.timeout(900)]

POSTING = [
    ("PATCH .*{}/check-runs", {"containing": "completed"}),
    ("PATCH .*{}/check-runs", {"containing": "completed", "after": True}),
    ("POST .*{}/pulls/1/reviews", {}),
    ("POST .*{}/pulls/1/reviews", {"after": True}),
]
STARTING = [
    ("POST .*{}/check-runs", {"after": True}),
    ("POST /{}.git/git-upload-pack", {}),
    ("GET .*{}/pulls/1/reviews", {}),
]


def open_pulls(app, stages):
    """Returns the pull requests, and a function that tells whether all are stuck."""
    repositories = [app.repository(BROKEN_ROUNDING) for _ in stages]
    hangs = [
        app.github.hang(path.format(each.name), **how) for each, (path, how) in zip(repositories, stages, strict=True)
    ]
    return [each.open_pull() for each in repositories], lambda: all(hang.reached.is_set() for hang in hangs)


def test_every_stage_ends_in_one_concluded_check_and_one_review(tmp_path, database_url):
    on_sqlite = database_url.startswith("sqlite")

    def machine(name):
        """With PostgreSQL each worker has a home of its own, so only its silence shows that it is dead."""
        if on_sqlite:
            return {"CUJO_QUEUE_WORKER_TIMEOUT": "3600"}
        return {"CUJO_HOME": str(tmp_path / name), "CUJO_QUEUE_WORKER_TIMEOUT": "6"}

    with installed_app(tmp_path, CUJO_DATABASE_URL=database_url, CUJO_GITHUB_TIMEOUT="600") as app:
        # Recorded, and nothing else.
        ingress = app.serve("--no-worker")
        posting, stuck = open_pulls(app, POSTING)
        ingress.kill()

        # One of two workers dies while it posts.
        first = app.worker(**machine("first"))
        app.wait(stuck)
        second = app.serve(**machine("second"))
        first.kill()
        app.settle()

        # The other dies while it fetches and scans, and on PostgreSQL two new ones compete for its jobs.
        starting, stuck = open_pulls(app, STARTING)
        app.wait(stuck)
        slow = SlowTest(1)
        in_a_box = app.repository(BROKEN_ROUNDING | slow.files).open_pull()
        app.wait(slow.is_running)
        second.kill()
        app.github.heal()
        app.worker(**machine("third"))
        if not on_sqlite:
            app.worker(**machine("fourth"))
        app.settle()

        for pull in (*posting, *starting, in_a_box):
            assert (conclusions(pull.checks), states(pull)) == (["failure"], ["CHANGES_REQUESTED"]), app.logs()
        with closing(Database.open(app.settings())) as db:
            assert sum('"action":"verdict"' in line for line in audit.lines(db)) == len(POSTING) + len(STARTING) + 1
            audit.verify(db)


def test_a_stop_signal_that_another_thread_receives_still_stops_the_service(tmp_path):
    with installed_app(tmp_path) as app:
        process = app.serve("--no-worker").popen
        others = [
            int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir() if task.name != str(process.pid)
        ]
        assert ctypes.CDLL(None).tgkill(process.pid, min(others), signal.SIGTERM) == 0
        assert process.wait(PATIENCE) == 0
