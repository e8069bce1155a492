"""Gives the tasks of several subjects to drivers, side by side, and stops each call that passes its limits.

Its arguments are two files, REQUEST and ANSWER. Each subject comes with what earlier steps got through, and the answer
gives the same brought up to date; `WakeProgress` describes it.

A driver is given a task's file, and passes over the labels under its `skip`. It appends JSON lists to that name plus
`.log`. If it dies or is stopped before `end`, it is started again.

    ["load", PID, LABEL]  the session that PID leads now loads or builds something
    ["call", PID, LABEL]  it now makes this call
    ["rest", PID]         it now only waits for calls in sessions of their own
    ["done", LABEL]       the call need not be made again
    ["cut", LABEL, WHY]   the driver itself stopped the call
    ["loaded", PATH] and ["failed", PATH, WHY]
    ["end"]
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from typing import Any

from .wake_meter import FOR_EVER, WAITED, Account, LiveProcess, kill, live_processes, read_proc
from .wake_worlds import Call, environment_in

CALL_CPU_SECONDS = 3
MAX_JOBS = 12  # at once; all but one for each processor are only waiting
LOOK_SECONDS = 0.03
CRASHED = "waking crashed there"
_STRAY = "a program that it left running"
_LEFT_RUNNING = "what {} left running"


class Subject:
    """A package or a project: its tasks, and how far they have got."""

    def __init__(self, row: dict[str, Any]) -> None:
        self.orders: str = row["orders"]
        self.progress: dict[str, Any] = row["progress"]
        self.cpu_seconds = 0.0
        with open(self.orders) as file:
            self.tasks: list[dict[str, Any]] = json.load(file)
        self.waiting = [task for task in self.tasks if task["id"] not in self.progress["finished"]]

    def answer(self) -> dict[str, Any]:
        progress = self.progress
        unfinished = [task for task in self.tasks if task["id"] not in progress["finished"]]
        left = (os.path.relpath(file["path"], task["root"]) for task in unfinished for file in task.get("files", ()))
        loaded = set(progress["loaded"])
        failed = {path: why for path, why in progress["failed"].items() if path not in loaded}
        return {
            **progress,
            "loaded": sorted(loaded),
            "failed": failed,
            "tasks_left": len(unfinished),
            "left": sorted(set(left)),
        }


class WakeJob:
    """One task, through as many starts of its driver as it takes."""

    def __init__(self, subject: Subject, task: dict[str, Any], request: dict[str, Any]) -> None:
        self.subject, self._task, self._request = subject, task, request
        self.file = f"{subject.orders}.{task['id']}"
        self.accounts: dict[int, Account] = {}  # by the process that opened each
        self._progress = subject.progress
        self._skip: set[str] = set(self._progress["tried"].get(task["id"], ()))
        # A package's examples and benchmarks do their work as they load, so that counts as a call.
        self._programs = {f"loading {self._shown(file['path'])}" for file in task.get("files", ()) if file["is_aside"]}
        self._start(is_culprit_sought=False)

    def _start(self, *, is_culprit_sought: bool) -> None:
        """Start the driver. While a culprit is sought no calls overlap, so that the right one is cut."""
        with open(self.file, "w") as file:
            given = {"skip": sorted(self._skip), "one_by_one": is_culprit_sought, "made_up": self._request["made_up"]}
            file.write(json.dumps({**self._task, **given}))
        self._log = open(f"{self.file}.log", "w+b")  # noqa: SIM115 - read until the driver ends
        self._unread = b""
        self._skipped_at_start = len(self._skip)
        self._has_ended = False
        self._has_only_waited = False  # whether that is why it was stopped
        self._cpu_seconds = 0.0
        variables = environment_in(self._task["world"], self._task["stages"], dict(os.environ))
        variables.update(CI_TASK=self.file, CI_IS_DRIVER="1", PATH=f"{self._request['programs']}:{variables['PATH']}")
        self._driver = subprocess.Popen(
            [*self._request["driver"], self.file],
            env=variables,
            cwd=tempfile.mkdtemp(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._open(self._driver.pid, "", self._request["load_seconds"])

    @property
    def is_working(self) -> bool:
        return any(account.is_working for account in self.accounts.values())

    def _open(self, pid: int, label: str, cpu_limit: float) -> None:
        """Open an account for a session, which takes over what the one before it had started."""
        sessions = self.accounts[pid].sessions if pid in self.accounts else {pid}
        for account in self.accounts.values():
            account.sessions = account.sessions - {pid}
        self.accounts[pid] = Account(label, cpu_limit, sessions | {pid})

    def adopt(self, process: LiveProcess) -> None:
        """Open an account for a program that has left the call that started it."""
        self._open(process.session, _STRAY, CALL_CPU_SECONDS)

    def read_log(self) -> None:
        *lines, self._unread = (self._unread + self._log.read()).split(b"\n")
        for line in lines:
            with contextlib.suppress(ValueError, TypeError, IndexError):  # woken code can write there too
                self._hear(*json.loads(line))

    def _hear(self, verb: str, *fields: Any) -> None:
        if verb == "load":
            label = str(fields[1])
            self._open(
                int(fields[0]), label, CALL_CPU_SECONDS if label in self._programs else self._request["load_seconds"]
            )
        elif verb == "call":
            self._open(int(fields[0]), str(fields[1]), CALL_CPU_SECONDS)
            if "only" in self._task:
                self._progress["called"].append(str(fields[1]))
        elif verb == "rest":
            self._open(int(fields[0]), "", math.inf)
        elif verb == "done":
            self._skip.add(str(fields[0]))
        elif verb == "cut":
            self._note_cut(str(fields[0]), str(fields[1]))
        elif verb == "loaded":
            self._progress["loaded"].append(self._shown(fields[0]))
        elif verb == "failed":
            self._progress["failed"].setdefault(self._shown(fields[0]), str(fields[1])[:200])
        elif verb == "end":
            self._has_ended = True

    def _shown(self, path: str) -> str:
        return os.path.relpath(path, self._task["root"])

    def _note_cut(self, label: str, why: str) -> None:
        if label not in self._skip or label == _STRAY:
            self._progress["cut"].setdefault(label, why)
        elif why != FOR_EVER:  # idle workers, after the call has returned
            self._progress["cut"].setdefault(_LEFT_RUNNING.format(label), why)
        self._skip.add(label)

    def meter(self, by_session: dict[int, list[LiveProcess]], elapsed: float) -> None:
        """Charge each account, stop those that are over a limit, and close those that have no process left."""
        for pid, account in list(self.accounts.items()):
            if self.accounts.get(pid) is not account:
                continue
            processes = [process for session in account.sessions for process in by_session.get(session, ())]
            # One that was opened since the processes were listed is not among them.
            if not processes and not _is_running(pid):
                self._close(pid)
            elif processes and (why := account.charge(processes, elapsed)):
                if not account.label and len(self.accounts) > 1:
                    account.waited = 0  # it waits for the others, which have limits of their own
                else:
                    self._stop(pid, processes, why)
        reading = max((process.cpu_seconds for process in by_session.get(self._driver.pid, ())), default=0)
        self.subject.cpu_seconds += max(0, reading - self._cpu_seconds)
        self._cpu_seconds = max(reading, self._cpu_seconds)

    def _stop(self, pid: int, processes: list[LiveProcess], why: str) -> None:
        kill(processes)
        self._has_only_waited = why == WAITED
        if label := self.accounts.pop(pid).label:
            self._note_cut(label, why)

    def _close(self, pid: int) -> None:
        """A call that ended its process has had its turn, and must not end the next one too."""
        before = self.accounts[pid]
        self.read_log()
        if self.accounts[pid] is before and (label := self.accounts.pop(pid).label):
            self._skip.add(label)

    def is_over(self) -> bool:
        """Whether the task is finished. A driver that ended early is started again, if it had got any further."""
        if self._driver.poll() is None or self.accounts:
            return False
        self.read_log()
        if self.accounts:
            return False
        self._log.close()
        if "files" in self._task and not self._has_ended and len(self._skip) > self._skipped_at_start:
            self._start(is_culprit_sought=not self._has_only_waited)
            return False
        for file in self._task.get("files", ()):
            why = "loading it does not finish, or ends the process" if self._has_ended else CRASHED
            self._progress["failed"].setdefault(self._shown(file["path"]), why)
        self._progress["has_crashed"] |= "files" in self._task and not self._has_ended
        self._progress["finished"].append(self._task["id"])
        self._progress["tried"].pop(self._task["id"], None)
        return True

    def interrupt(self, by_session: dict[int, list[LiveProcess]]) -> None:
        """Stop it, and keep its place. The calls that were under way will be made again."""
        under_way = {account.label for account in self.accounts.values()} - self._progress["cut"].keys()
        self._progress["tried"][self._task["id"]] = sorted(self._skip - under_way)
        for account in self.accounts.values():
            kill([process for session in account.sessions for process in by_session.get(session, ())])
        self._driver.kill()
        self._driver.wait()
        self._log.close()


def _is_running(pid: int) -> bool:
    return read_proc(f"/proc/{pid}/stat").rpartition(")")[2].split()[:1] not in ([], ["Z"])


class Pool:
    def __init__(self, request: dict[str, Any]) -> None:
        self._request = request
        self.subjects = [Subject(row) for row in request["subjects"]]
        self._jobs: list[WakeJob] = []
        self._processors = len(os.sched_getaffinity(0))
        self._not_ours = {process.session for process in live_processes()}  # such as the project's servers

    def run(self) -> None:
        """Work until every subject is finished or has had its share of CPU time, or until the time is up."""
        looked = time.monotonic()
        deadline = looked + self._request["seconds"]
        while self._start_jobs():
            time.sleep(LOOK_SECONDS)
            now = time.monotonic()
            # A look that comes late says little about the time before it.
            elapsed, looked = min(now - looked, 2 * LOOK_SECONDS), now
            by_session = self._look(elapsed)
            for job in list(self._jobs):
                if job.is_over():
                    self._jobs.remove(job)
                elif now > deadline or not self._has_share_left(job.subject):
                    job.interrupt(by_session)
                    self._jobs.remove(job)
            if now > deadline:
                return

    def _has_share_left(self, subject: Subject) -> bool:
        return bool(subject.cpu_seconds < self._request["share_seconds"])

    def _start_jobs(self) -> bool:
        """Fill the idle processors, from the first subject that has tasks waiting. Return whether any job runs."""
        free = min(self._processors + 1 - sum(job.is_working for job in self._jobs), MAX_JOBS - len(self._jobs))
        for subject in filter(self._has_share_left, self.subjects):
            while free > 0 and subject.waiting:
                self._jobs.append(WakeJob(subject, subject.waiting.pop(0), self._request))
                free -= 1
        return bool(self._jobs)

    def _look(self, elapsed: float) -> dict[int, list[LiveProcess]]:
        processes = live_processes()
        by_session: dict[int, list[LiveProcess]] = defaultdict(list)
        for process in processes:
            by_session[process.session].append(process)
        for job in self._jobs:
            job.read_log()
        self._place_new_sessions(processes)
        for job in self._jobs:
            job.meter(by_session, elapsed)
        return by_session

    def _place_new_sessions(self, processes: list[LiveProcess]) -> None:
        """Put a detached program on its parent's account or, if it has lost its parent, on one of its own."""
        accounts = [account for job in self._jobs for account in job.accounts.values()]
        owners = {session: account for account in accounts for session in account.sessions}
        session_of = {process.pid: process.session for process in processes}
        for process in processes:
            if process.session in owners or process.session in self._not_ours:
                continue
            if owner := owners.get(session_of.get(process.parent, 0)):
                owner.sessions.add(process.session)
                owners[process.session] = owner
            elif task := re.search(r"(?:^|\0)CI_TASK=([^\0]*)", read_proc(f"/proc/{process.pid}/environ")):
                job = next((job for job in self._jobs if job.file == task[1]), None)
                if not job:  # its task is over, so nothing would ever meter it
                    kill([process])
                elif process.session not in job.accounts:
                    job.adopt(process)


def main() -> None:
    request, answer = sys.argv[1:]
    with open(request) as file:
        pool = Pool(json.load(file))
    pool.run()
    for subject in pool.subjects:
        subject.progress["called"] = sorted({Call.of(label).name for label in subject.progress["called"]})
    with open(answer, "w") as file:
        json.dump([subject.answer() for subject in pool.subjects], file)
