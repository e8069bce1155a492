"""Records pytest's results, whatever the project's options and reporters."""

from __future__ import annotations

import os
from typing import Any

import pytest

from .hangs import HangListener
from .recorder import RESULTS_VARIABLE, Recorder, shorten
from .seeds import Dice, fix_pytest_options
from .suspects import Suspects
from .trust import trust_by_default

_FINISHED = (0, 1, 5)  # all passed, some failed, none found


def pytest_cmdline_main(config: Any) -> None:
    """Before any plugin is configured. xdist's workers inherit the options."""
    if RESULTS_VARIABLE in os.environ:
        fix_pytest_options(config.option)
        trust_by_default()


def pytest_configure(config: Any) -> None:
    recorder = Recorder.claim()
    if recorder or hasattr(config, "workerinput"):  # xdist's workers read the options afresh
        # A test that never ran would look like one that was removed.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.pluginmanager.register(Dice(getattr(config, "workerinput", {}).get("workerid", "")))
        suspects = Suspects.given()
        if suspects:
            config.pluginmanager.register(suspects)
        # xdist's first process only hears of tests that others run.
        if not (recorder and getattr(config.option, "tx", None)):
            config.pluginmanager.register(HangListener(pytest.fail.Exception))
    if recorder:
        config.pluginmanager.register(Session(recorder, str(getattr(config, "rootpath", None) or config.rootdir)))


def _message(failure: Any, crash: Any) -> str:
    """The error, under the line of the test that raised it."""
    if not crash:
        return str(failure)
    entries = getattr(getattr(failure, "reprtraceback", None), "reprentries", ())
    marked = [line for entry in entries[:1] for line in getattr(entry, "lines", ()) if line.startswith(">")]
    return "\n".join([*(f">   {line[1:].strip()}" for line in marked[:1]), crash.message])


class Session:
    def __init__(self, recorder: Recorder, root: str) -> None:
        self._recorder = recorder
        self._root = root
        self._open: dict[str, tuple[str, int | None, str]] = {}
        self._interrupted = False
        # A test may start pytest in an environment that lacks this plugin.
        others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name and name != __name__]
        if others:
            os.environ["PYTEST_PLUGINS"] = ",".join(others)

    def _split(self, node: str) -> tuple[str, str]:
        file, _, name = node.partition("::")
        return f"{self._root}/{file}", name

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._recorder.record("broken", *self._split(report.nodeid), None, str(report.longrepr))
        elif report.skipped:
            self._recorder.record("skipped", *self._split(report.nodeid))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._recorder.running(*self._split(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        """Called for a test's set-up, each subtest, its call and its teardown. The first failure stands."""
        if self._open.get(report.nodeid, ("",))[0] == "failed":
            return
        file, index, _ = report.location
        line = index + 1 if isinstance(index, int) and report.nodeid.startswith(file) else None
        is_subtest = hasattr(report, "context")
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            if crash and str(crash.path) == self._split(report.nodeid)[0]:
                line = crash.lineno
            self._open[report.nodeid] = ("failed", line, shorten(_message(report.longrepr, crash)))
        elif not is_subtest and (report.skipped or (report.passed and report.when == "call")):
            self._open[report.nodeid] = (report.outcome, line, "")

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if nodeid in self._open:
            status, line, message = self._open.pop(nodeid)
            self._recorder.record(status, *self._split(nodeid), line, message)

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for `pytest.exit`, which can choose any exit code."""
        self._interrupted = True

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        # xdist reports no finish for a test whose worker died.
        for node in list(self._open):
            self.pytest_runtest_logfinish(node)
        self._recorder.finish(exitstatus in _FINISHED and not self._interrupted)
