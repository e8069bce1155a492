"""One `cujo scan`, from the target to the exit code."""

import os
import signal
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from cujo_service.cli.local_run import LocalRun
from cujo_service.cli.output_files import write_whole
from cujo_service.cli.progress import live_progress
from cujo_service.cli.target import mention_uncommitted
from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.report.uncovered import Excerpts, excerpts
from cujo_service.scan.model.result import ScanResult
from cujo_service.scan.request import Progress, ScanRequest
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

    def run(self, subject: AbstractContextManager[tuple[ScanRequest, str]]) -> int:
        """Returns the exit code. `subject` gives the request, and the name under which its run is recorded."""
        for path in self.files.values():
            if not os.access(path if path.exists() else path.parent, os.W_OK):
                raise CujoError(f"Cannot write {path}. Check that its folder exists.")
        if self.review:
            from cujo_service.review.local import check_set_up

            check_set_up(self.settings.model)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the boxes go with us
        with (
            subject as (request, name),
            Scanner.open(self.settings) as scanner,
            LocalRun.recording(self.settings, request, name) as run,
        ):
            scan = _scan(scanner, request, run)
            uncovered = excerpts(request.repository, scan.result)
            run.finish(scan, uncovered)
            self._show(scan.result)
            mention_uncommitted(request)
            self._write(_Finished(request, name, scan.result, uncovered))
            if self.review:
                self._print_review(run.database, scanner, request, scan.result, name)
        return scan.result.exit_code

    def _print_review(
        self, database: "Database", scanner: Scanner, request: ScanRequest, result: ScanResult, name: str
    ) -> None:
        from cujo_service.review.local import review_locally
        from cujo_service.review.subject import UnderReview

        print(f"Asking {self.settings.model.name} for its review", file=sys.stderr)
        text = review_locally(self.settings.model, database, scanner, UnderReview(request, result, redact(name)))
        print(text, file=sys.stderr if self.as_json else sys.stdout)

    def _show(self, result: ScanResult) -> None:
        if self.as_json:
            print(result.model_dump_json(ensure_ascii=True))
        else:
            from cujo_service.cli.terminal import print_report

            print_report(result)

    def _write(self, finished: "_Finished") -> None:
        forms = {"html": finished.as_page, "sarif": finished.as_sarif, "markdown": finished.as_markdown}
        for form, path in self.files.items():
            write_whole(path, forms[form]())


def _scan(scanner: Scanner, request: ScanRequest, run: LocalRun) -> Scan:
    with live_progress(request) as show:

        def hear(progress: Progress) -> None:
            show(progress)
            run.hear(progress)

        return scanner.scan(request, progress=hear)


@dataclass(frozen=True)
class _Finished:
    request: ScanRequest
    name: str
    result: ScanResult
    uncovered: Excerpts

    def as_page(self) -> str:
        from cujo_service.web.page import PageOrigin, render_run_file

        # The file is passed around, so it does not say where on this machine the repository lies.
        repository = self.name if "://" in self.name or self.request.tried else Path(self.name).name
        return render_run_file(
            self.result, PageOrigin(repository, self.request.branch, datetime.now(UTC)), self.uncovered
        )

    def as_sarif(self) -> str:
        from cujo_service.report.sarif import to_sarif

        repository, result = self.request.repository, self.result
        files = repository.tree(result.head).paths
        changed = (change.new for change in repository.changes(result.base, result.head) if change.new)
        return to_sarif(result, files, next(chain(changed, files), ".cujo.yml"))

    def as_markdown(self) -> str:
        from cujo_service.review.render import report

        return report(self.result)
