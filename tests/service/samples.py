"""Pull requests for the service's tests, and ways to see what became of them."""

import random
from contextlib import closing, suppress
from pathlib import Path

from cujo_service.store.database import Database
from cujo_service.store.runs import Run

DOCS_ONLY = {"README.md": "Parcel weights, in grams.\n"}


class SlowTest:
    """A test whose `sleep` can be seen from outside the box, by its odd length."""

    def __init__(self, seconds):
        self._length = f"{seconds}.{random.SystemRandom().randrange(10**9)}"
        self.files = {
            "tests/test_slow.py": (
                "import subprocess\nimport unittest\n\n\nclass Slow(unittest.TestCase):\n"
                f"    def test_waits(self):\n        subprocess.run(['sleep', '{self._length}'])\n"
            )
        }

    def is_running(self):
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if path.read_bytes() == f"sleep\0{self._length}\0".encode():
                    return True
        return False


def conclusions(checks):
    return [check["conclusion"] for check in checks]


def states(pull):
    return [review["state"] for review in pull.reviews]


def run_of(app, check):
    with closing(Database.open(app.settings())) as db, db.read() as session:
        return session.get(Run, check["external_id"])
