"""Records the results of any runner built on unittest's, Django's among them, under the ids that pytest would give."""

from __future__ import annotations

import os
import re
import sys
import unittest
from collections.abc import Iterator
from typing import Any

from .hangs import HangListener
from .recorder import RESULTS_VARIABLE, Recorder
from .seeds import Dice, keep_django_in_order
from .suspects import Suspects
from .trust import trust_by_default

_FIXTURE = re.compile(r"(\w+) \((.+)\)")  # "setUpClass (tests.test_a.B)"


def attach() -> None:
    runner: Any = unittest.TextTestRunner
    original = runner.run
    keep_django_in_order()
    # Only in the runner's own process: the programs that a test starts must not all draw the same numbers.
    dice = Dice() if RESULTS_VARIABLE in os.environ else None
    if dice:
        trust_by_default()

    def run(self: Any, suite: Any) -> Any:
        recorder = Recorder.claim()
        if not recorder:
            return original(self, suite)
        session = Session(recorder, suite, dice)
        make_result = self._makeResult
        self._makeResult = lambda: session.watch(make_result())
        self.failfast = False
        try:
            result = original(self, suite)
        finally:
            del self._makeResult
        session.finish(result)
        return result

    runner.run = run
    _attach_to_suites(dice)


def _attach_to_suites(dice: Dice | None) -> None:
    """For a runner with a `run` of its own, such as one that writes XML. It still has a suite run itself."""
    suite: Any = unittest.TestSuite
    original = suite.run

    def run(self: Any, result: Any, debug: bool = False) -> Any:
        recorder = Recorder.claim() if isinstance(result, unittest.TestResult) else None
        if not recorder:
            return original(self, result, debug)
        session = Session(recorder, self, dice)
        result.failfast = False
        original(self, session.watch(result), debug)
        session.finish(result)
        return result

    suite.run = run


class Session:
    def __init__(self, recorder: Recorder, suite: Any, dice: Dice | None) -> None:
        self._recorder = recorder
        self._root = os.getcwd()
        self._dice = dice
        suspects = Suspects.given()
        if suspects:
            self._narrow(suite, suspects)
        self._waiting = {test.id(): self._locate(test) for test in _leaves(suite)}

    def _narrow(self, suite: Any, suspects: Suspects) -> None:
        def is_wanted(member: Any) -> bool:
            return not isinstance(member, unittest.TestCase) or suspects.includes("::".join(self._locate(member)[:2]))

        members = getattr(suite, "_tests", [])
        members[:] = filter(is_wanted, members)
        for member in members:
            self._narrow(member, suspects)

    def watch(self, result: Any) -> Any:
        start, stop = result.startTest, result.stopTest
        lists = ("errors", "failures", "unexpectedSuccesses", "skipped", "expectedFailures")
        before: dict[str, int] = {}
        hangs = HangListener(AssertionError)

        def start_test(test: Any) -> None:
            self._recorder.running(*self._locate(test)[:2])
            if self._dice:
                self._dice.roll(test.id())
            # These lists also take what class and module fixtures did between tests.
            before.update((name, len(getattr(result, name))) for name in lists)
            start(test)
            hangs.begin_test()

        def stop_test(test: Any) -> None:
            hangs.end_test()
            stop(test)
            added = (getattr(result, name)[before.get(name, 0) :] for name in lists)
            errors, failures, surprises, skips, expected = added
            problems = [text for _, text in errors + failures]
            skipped = expected or any(who.id() == test.id() for who, _ in skips)  # and not only a subtest
            self._record(test, problems + ["Unexpected success" for _ in surprises], bool(skipped))

        result.startTest, result.stopTest = start_test, stop_test
        return result

    def _record(self, test: Any, problems: list[str], skipped: bool) -> None:
        self._waiting.pop(test.id(), None)
        file, name, line = self._locate(test)
        if problems:
            lines = re.findall(rf'File "{re.escape(file)}", line (\d+)', problems[0])
            status = "failed" if name else "broken"
            self._recorder.record(status, file, name, int(lines[-1]) if lines else line, problems[0])
        else:
            self._recorder.record("skipped" if skipped else "passed", file, name, line)

    def finish(self, result: Any) -> None:
        """A class or module whose set-up fails or skips takes its tests with it, and unittest says nothing of them."""
        fixtures = {}
        for status, rows in (("skipped", result.skipped), ("failed", result.errors)):
            for who, text in rows:
                match = None if isinstance(who, unittest.TestCase) else _FIXTURE.fullmatch(who.id())
                if match and match[1].startswith("setUp"):
                    fixtures[match[2]] = (status, text)
        for identity, (file, name, line) in self._waiting.items():
            owner = identity.rpartition(".")[0]
            fate = fixtures.get(owner) or fixtures.get(owner.rpartition(".")[0])
            if fate:
                self._recorder.record(fate[0], file, name, line, fate[1])
        self._recorder.finish(not result.shouldStop)

    def _locate(self, test: Any) -> tuple[str, str, int | None]:
        kind, method = type(test), getattr(test, "_testMethodName", "")
        if kind.__module__ == "unittest.loader":  # stands for a module that failed or skipped at import
            return self._module_file(method), "", None
        if kind.__module__ == "doctest":
            return os.path.join(self._root, test._dt_test.filename or ""), test.id(), None
        file = getattr(sys.modules.get(kind.__module__), "__file__", None) or self._module_file(kind.__module__)
        code = getattr(getattr(kind, method, None), "__code__", None)
        line = code.co_firstlineno if code and code.co_filename == file else None
        prefix = f"{kind.__module__}.{kind.__qualname__}."
        name = f"{kind.__name__}::{test.id()[len(prefix) :]}" if test.id().startswith(prefix) else test.id()
        return os.path.join(self._root, file), name, line

    def _module_file(self, module: str) -> str:
        stems = [os.path.join(self._root, folder, *module.split(".")) for folder in sys.path]
        files = (stem + ending for stem in stems for ending in (".py", "/__init__.py"))
        return next(filter(os.path.exists, files), os.path.join(self._root, module))


def _leaves(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.TestCase):
        yield suite
    elif isinstance(suite, unittest.BaseTestSuite):
        for member in suite:
            yield from _leaves(member)
