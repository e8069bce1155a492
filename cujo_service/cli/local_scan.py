"""One `cujo scan`, from the target to the exit code."""

import os
import signal
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from cujo_service.cli.progress import live_progress
from cujo_service.cli.target import request_for
from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.scan.request import Progress, ScanRequest
from cujo_service.scan.result import ScanResult
from cujo_service.scan.scanner import Scan, Scanner
from cujo_service.settings import Settings

if TYPE_CHECKING:
    from cujo_service.store.database import Database


@dataclass(frozen=True)
class LocalScan:
    settings: Settings
    as_json: bool
    files: Mapping[str, Path]  # by format
    review: bool

    def run(self, target: str, base: str | None, head: str | None, use_cache: bool) -> int:
        for path in self.files.values():
            if not os.access(path if path.exists() else path.parent, os.W_OK):
                raise CujoError(f"Cannot write {path}. Check that its folder exists.")
        if self.review:
            from cujo_service.review.local import check_set_up

            check_set_up(self.settings.model)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the boxes go with us
        with (
            request_for(self.settings, target, base, head, use_cache) as (request, name),
            Scanner.open(self.settings) as scanner,
            ThreadPoolExecutor(1) as beside,
        ):
            # Loading the database takes as long as a small install, so it happens while a box works. Any sooner, it
            # would hold up the threads that start the boxes.
            idle = Event()
            opening = beside.submit(self._record_start, request, name, after=idle)
            try:
                scan = _scan(scanner, request, idle)
            finally:
                idle.set()
            with closing(opening.result()) as database:
                from cujo_service.authority.record import record_local_scan

                record_local_scan(database, request, name, scan.result, scan.observations)
                self._show(scan.result)
                if self.review:
                    self._print_review(database, scanner, request, scan.result, name)
        return scan.result.exit_code

    def _record_start(self, request: ScanRequest, name: str, after: Event) -> "Database":
        after.wait()
        from cujo_service.authority.record import record_local_start
        from cujo_service.store.database import Database

        database = Database.open(self.settings)
        record_local_start(database, request, name)
        return database

    def _print_review(
        self, database: "Database", scanner: Scanner, request: ScanRequest, result: ScanResult, name: str
    ) -> None:
        from cujo_service.review.local import review_locally
        from cujo_service.review.subject import Subject

        print(f"Asking {self.settings.model.name} for its review", file=sys.stderr)
        text = review_locally(self.settings.model, database, scanner, Subject(request, result, redact(name)))
        print(text, file=sys.stderr if self.as_json else sys.stdout)

    def _show(self, result: ScanResult) -> None:
        if self.as_json:
            print(result.model_dump_json(ensure_ascii=True))
        else:
            from cujo_service.cli.terminal import print_report

            print_report(result)
        for form, path in self.files.items():
            try:
                path.write_text(_render(form, result), encoding="utf-8")
            except OSError as error:
                raise CujoError(f"Cannot write {path}: {error.strerror}.") from error


def _scan(scanner: Scanner, request: ScanRequest, in_step: Event) -> Scan:
    with live_progress(request) as show:

        def hear(progress: Progress) -> None:
            show(progress)
            if progress.in_step:
                in_step.set()

        return scanner.scan(request, progress=hear)


def _render(form: str, result: ScanResult) -> str:
    if form == "html":
        from cujo_service.web.page import render_run_file

        return render_run_file(result)
    if form == "sarif":
        from cujo_service.report.sarif import to_sarif

        return to_sarif(result)
    from cujo_service.review.render import report

    return report(result)
