"""The real service, in processes of its own, as the App of a stand-in GitHub."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

from tests.repos import UNITTEST_PROJECT, make_repo
from tests.standins.github import GitHub

CUJO = [sys.executable, "-c", "from cujo_service.cli.main import main; main()"]
PATIENCE = 180  # seconds; reached only when something is broken


class Process:
    def __init__(self, arguments, environment, log, within=()):
        self.log_file = log
        with log.open("wb") as file:
            self.popen = subprocess.Popen([*within, *CUJO, *arguments], env=environment, stdout=file, stderr=file)

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def logged(self, event):
        lines = (json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if line["event"] == event]

    def stop(self, how=signal.SIGTERM):
        self.popen.send_signal(how)
        return self.popen.wait(PATIENCE)

    def kill(self):
        self.stop(signal.SIGKILL)


class App:
    def __init__(self, folder, github, variables):
        self.folder, self.github, self.home = folder, github, folder / "home"
        self.processes = []
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        ours = {"CUJO_HOME": str(self.home), "CUJO_SANDBOX": "bubblewrap", "CUJO_BOARD_PORT": "0"}
        self.environment = inherited | github.environment() | ours | variables

    def serve(self, *options, within=(), **variables):
        """Start `cujo serve`, and point GitHub's webhook at it."""
        process = self._start(["serve", "--port", "0", *options], variables, "listening", within)
        self.url = f"http://127.0.0.1:{process.logged('listening')[0]['port']}"
        self.github.webhook_url = f"{self.url}/webhook"
        return process

    def worker(self, **variables):
        return self._start(["worker"], variables, "working")

    def cli(self, *arguments, **variables):
        environment = self.environment | variables
        return subprocess.run([*CUJO, *arguments], env=environment, capture_output=True, text=True, timeout=PATIENCE)

    def settings(self):
        from cujo_service.settings import load_settings

        return load_settings(self.environment)

    def repository(self, head=None, base=UNITTEST_PROJECT, **options):
        """A new repository whose branch `pr` has the files `head` on top of `main`."""
        name = f"parcel-{len(self.github.repositories) + 1}"
        return self.github.add_repository(f"octo/{name}", make_repo(self.folder / name, base, head), **options)

    def wait(self, condition):
        """Returns the condition's first true value."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            alive = any(process.popen.poll() is None for process in self.processes)
            assert alive, f"Cujo has exited:\n{self.logs()}"
            assert time.monotonic() < deadline, f"It never happened:\n{self.logs()}"
            time.sleep(0.05)
        return value

    def concluded(self, pull, count=1):
        """Wait until the head has `count` concluded checks, and return the newest."""
        return self.wait(lambda: [check for check in pull.checks if check["conclusion"]][count - 1 :])[-1]

    def settle(self):
        """Wait until the queue has nothing left to do, after which what has not been posted never will be."""
        from sqlalchemy import text

        from cujo_service.store.database import Database

        db = Database.open(self.settings())
        busy = text(
            f"SELECT count(*) FROM {'' if db.file else 'dbos.'}workflow_status"
            " WHERE status IN ('DELAYED', 'ENQUEUED', 'PENDING') AND queue_partition_key != 'upkeep'"
        )

        def idle():
            with db.read() as session:
                return not session.scalar(busy)

        self.wait(idle)
        db.close()

    def logs(self):
        return "\n".join(process.log[-6000:] for process in self.processes)

    def _start(self, arguments, variables, ready, within=()):
        log = self.folder / f"cujo-{len(self.processes)}.log"
        process = Process(arguments, self.environment | variables, log, within)
        self.processes.append(process)
        self.wait(lambda: process.logged(ready) or process.popen.poll() is not None)
        assert process.popen.poll() is None, process.log
        return process


_NOT_INHERITED = ("CUJO_", "ANTHROPIC_", "GITHUB_TOKEN")


@contextmanager
def installed_app(folder, enterprise=False, **variables):
    """Nothing runs until `serve` or `worker` is called. `variables` are added to Cujo's environment."""
    with GitHub(folder / "github", enterprise) as github:
        app = App(folder, github, variables)
        try:
            yield app
        finally:
            github.heal()
            for process in app.processes:
                process.popen.terminate()
            for process in app.processes:
                process.popen.wait(PATIENCE)
