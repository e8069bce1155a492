"""One `cujo shell`, from the request to the exit code."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event

from cujo_service.cli.console import UserConsole
from cujo_service.cli.progress import live_progress
from cujo_service.cli.target import mention_uncommitted
from cujo_service.errors import CancelledError
from cujo_service.redact import redact
from cujo_service.scan.model.testing import Readiness
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.scanner import Scanner
from cujo_service.scan.turns.interactive import run_shell
from cujo_service.settings import Settings
from cujo_service.text import visible

_WELCOME = "You are in a throwaway box, set up as for the tests. Nothing is kept. Leave with `exit`, or Ctrl-]."


def open_shell(settings: Settings, request: ScanRequest) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the box goes with us
    mention_uncommitted(request)
    with Scanner.open(settings) as scanner, ExitStack() as setting_up:
        show = setting_up.enter_context(live_progress(f"Setting up commit {request.head[:10]}"))
        attached = Event()

        @contextmanager
        def open_console(failures: list[Readiness]) -> Iterator[UserConsole]:
            attached.set()
            setting_up.close()
            for failure in failures:
                account = f"{failure.output}\nThe {failure.stage} failed. {failure.obstacle or ''}"
                print(visible(redact(account)).strip(), file=sys.stderr)
            print(_WELCOME, file=sys.stderr)
            with UserConsole.open(leave=boxes.threads.stop) as console:
                yield console

        with scanner.boxes(request, lambda progress: None if attached.is_set() else show(progress)) as boxes:
            try:
                return run_shell(boxes, open_console)
            except CancelledError:
                print("\nThe box is gone.", file=sys.stderr)
                return 130
