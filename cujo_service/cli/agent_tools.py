"""The tools that `cujo mcp` serves to a coding agent: scan a folder, try a package, and read any run."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Annotated

from pydantic import Field

from cujo_service.authority import audit
from cujo_service.authority.principal import MCP_CLIENT
from cujo_service.cli.allowed_folders import AllowedFolders
from cujo_service.cli.local_run import LocalRun
from cujo_service.cli.target import request_for, trial_for, uncommitted_notice
from cujo_service.errors import CujoError
from cujo_service.report.logs import logged_steps, steps_named
from cujo_service.report.uncovered import excerpts
from cujo_service.review.tools.reading import MAX_LINE_CHARS, EvidenceIds, Offset, evidence_in, page
from cujo_service.review.tools.run_account import account_of
from cujo_service.review.tools.server import ToolServer
from cujo_service.scan.model.result import ScanResult
from cujo_service.scan.package_trial import PackageSpec
from cujo_service.scan.repository.worktree import Worktree
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.scanner import Scanner
from cujo_service.settings import Settings
from cujo_service.store.database import Database
from cujo_service.store.runs import find_run, list_runs, new_run_id
from cujo_service.text import clip, one_line

WAIT_SECONDS = 45  # many clients give up on a call after a minute
MAX_WAITING = 8  # scans, of which one runs at a time

Name = Annotated[str, Field(max_length=1_000, pattern=r"^[^\x00]*$")]
RunName = Annotated[str, Field(pattern=r"^\w{1,64}$", description="A run's id, or the start of it.")]
type Subject = AbstractContextManager[tuple[ScanRequest, str]]
type Notice = Callable[[ScanRequest], str]


def serve_agent(settings: Settings, folders: Sequence[Path]) -> None:
    stop = Event()
    with closing(Database.open(settings)) as db, ThreadPoolExecutor(1, "scan") as pool:
        try:
            AgentTools(settings, db, folders, pool, stop).server().run()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


class AgentTools:
    def __init__(
        self, settings: Settings, db: Database, folders: Sequence[Path], pool: ThreadPoolExecutor, stop: Event
    ) -> None:
        self._settings, self._db, self._pool, self._stop = settings, db, pool, stop
        self._folders = AllowedFolders(folders)
        self._scans: dict[str, Future[str]] = {}  # by run; each gives a notice for its account

    def server(self) -> ToolServer:
        reads: list[Callable[..., str]] = [self.list_runs, self.read_run, self.get_evidence, self.read_log]
        record = partial(audit.append, self._db, "tool_call", MCP_CLIENT, cause="cujo mcp")
        return ToolServer(reads, [self.scan_folder, self.try_package], record)

    def scan_folder(self, folder: Name = "", base: Name = "", head: Name = "") -> str:
        """Run a git repository's change in throwaway boxes, and report what it does that its base does not.

        `folder` may be left out if the user named only one. Without `head`, the files are scanned as they are now,
        committed or not. `base` is the default branch unless named. If the answer is that it still runs, call read_run.
        """
        subject = self._folder_subject(self._folders.repository(folder), base, head)
        return self._start(subject, uncommitted_notice if head else untaken_notice)

    def try_package(self, spec: Name, from_version: Name = "") -> str:
        """Install, import and call a package in throwaway boxes, to see whether it is safe to add. It needs no folder.

        `spec` is ECOSYSTEM:NAME@VERSION, as in npm:left-pad@1.3.0; without a version the newest is tried.
        With `from_version`, only what that update changes is reported.
        """
        return self._start(trial_for(self._settings, PackageSpec.parse(spec, from_version or None), use_cache=True))

    def list_runs(self, offset: Offset = 0) -> str:
        """The newest 200 runs, each with its id, its outcome and what was scanned."""
        with self._db.read() as session:
            runs = list_runs(session, limit=200)
        rows = [
            {
                "run": run.id,
                "outcome": run.outcome,
                "target": run.target,
                "head": run.head_sha,
                "at": str(run.created_at),
            }
            for run in runs
        ]
        return page(rows, offset, "runs", json.dumps)

    def read_run(self, run: RunName, offset: Offset = 0) -> str:
        """A run's verdict, its findings with their advice, what was not checked, and what each changed package did.

        It waits a while for a scan that is under way. A pass says nothing of what was not checked.
        """
        notice = ""
        if scan := self._scans.get(run):
            if not wait([scan], WAIT_SECONDS).done:
                return f'Run {run} is still under way. Call read_run with run="{run}" to wait for it.'
            notice = scan.result()
        return page([*filter(None, [notice]), *account_of(self._result(run))], offset, "rows", str)

    def get_evidence(self, run: RunName, ids: EvidenceIds) -> str:
        """What the sensors recorded under these ids of a finding, with the last output of each step concerned."""
        return evidence_in(self._result(run), ids)

    def read_log(self, run: RunName, step: Name = "", offset: Offset = 0) -> str:
        """The whole output of a step, by its number or part of its name. Without one, a list of the run's steps."""
        result = self._result(run)
        if not step:
            return page(logged_steps(result), offset, "steps", lambda logged: logged.heading)
        with self._db.read() as session:
            steps = steps_named(logged_steps(result, find_run(session, run).logs), step)
        lines = [line for logged in steps for line in (f"== {logged.heading}", *logged.text.split("\n"))]
        return page(lines, offset, "lines", lambda line: clip(line, MAX_LINE_CHARS))

    def _result(self, name: str) -> ScanResult:
        with self._db.read() as session:
            run = find_run(session, name)
            if not (result := run.result):
                raise CujoError(f"Run {run.id} has no result: it is {run.outcome}. {run.error}".strip())
        return result

    @contextmanager
    def _folder_subject(self, root: Path, base: str, head: str) -> Iterator[tuple[ScanRequest, str]]:
        target = str(self._folders.repository(str(root)))  # it may have changed while the scan waited for its turn
        with request_for(self._settings, target, base or None, head or None, True, worktree=not head) as subject:
            yield subject

    def _start(self, subject: Subject, notice: Notice = uncommitted_notice) -> str:
        if sum(not scan.done() for scan in list(self._scans.values())) >= MAX_WAITING:
            raise CujoError(f"{MAX_WAITING} scans are under way. Wait for one with read_run.")
        run_id = new_run_id()
        self._scans[run_id] = self._pool.submit(copy_context().run, self._scan, subject, run_id, notice)
        return self.read_run(run_id)

    def _scan(self, subject: Subject, run_id: str, notice: Notice) -> str:
        with subject as (asked, name), Scanner.open(self._settings) as scanner:
            request = replace(asked, run_id=run_id)
            with LocalRun.recording(self._settings, request, name) as run:
                scan = scanner.scan(request, progress=run.hear, cancel=self._stop)
                run.finish(scan, excerpts(request.repository, scan.result))
            return notice(request)


def untaken_notice(request: ScanRequest) -> str:
    """Names the uncommitted files that a scan of the checkout could not take. An agent never sees standard error."""
    with Worktree.open(request.repository) as work:
        names = one_line(", ".join(work.skipped_paths))
    return names and f"Not scanned, since they need a git filter or are repositories of their own: {names}"
