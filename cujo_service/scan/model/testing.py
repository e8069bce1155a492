"""What came of a project's install and of its tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cujo_sandbox.reports import FreeText
from cujo_service.scan.model.causes import Cause

# How tests were started: by the steps of a workflow's job, or by the commands that Cujo detected.
Way = Literal["job", "detection"]


@dataclass(frozen=True)
class Readiness:
    """Whether all that comes before the tests worked."""

    ok: bool
    output: FreeText = ""  # the few lines that explain a failure
    obstacle: Cause | None = None  # set when the failure is the box's, and not the author's
    stage: Literal["install", "build", "set-up"] = "install"  # what failed

    @property
    def allows_tests(self) -> bool:
        """They may not need the build."""
        return self.ok or self.stage == "build"


@dataclass(frozen=True)
class Chore:
    """A command beside the tests, whose failure does not keep them from running."""

    name: str
    # A check is a linter, a type checker or an audit. An install is one that the tests could do without.
    kind: Literal["build", "set-up", "check", "install"]
    ok: bool
    output: FreeText = ""
    obstacle: Cause | None = None


@dataclass(frozen=True)
class TestCase:
    # As the runner names it, relative to the project's folder: "tests/test_a.py::TestB::test_c[1]".
    # The part before the first "::" is the file, where there is one.
    id: str
    status: Literal["passed", "failed", "skipped"]
    message: FreeText = ""
    path: str | None = None  # relative to the repository
    line: int | None = None
    retried: bool = False  # it passed, though not at the runner's first attempt


@dataclass(frozen=True)
class TestRun:
    """One run of a project's tests."""

    exit_ok: bool
    # False if the runner never finished writing results: it crashed, timed out or was made to exit.
    complete: bool
    cases: tuple[TestCase, ...] = ()
    # Files that could not be loaded, each as a failed case whose id is the file.
    collection_errors: tuple[TestCase, ...] = ()
    output: FreeText = ""
    obstacle: Cause | None = None
    by_exit_code: bool = False  # there were no per-test results, so each command is one case
    stops_early: bool = False  # a failure keeps the command's later suites from running
    chores: tuple[Chore, ...] = ()
    # It says that it needs what no box has, such as a browser, and no test passed. Only base is taken at its word.
    is_beyond_box: bool = False
    ways: tuple[Way, ...] = ("detection",)
    hung: tuple[FreeText, ...] = ()  # the command lines of the processes that the box stopped as hung

    @property
    def failures(self) -> list[TestCase]:
        return [*self.collection_errors, *(case for case in self.cases if case.status == "failed")]

    @property
    def is_clean(self) -> bool:
        return self.complete and self.exit_ok and not self.failures and all(each.ok for each in self.chores)


def merged(results: Sequence[TestRun | None]) -> TestRun | None:
    """Return the runs as one, or None if there is none."""
    if not (runs := [run for run in results if run]):
        return None
    return TestRun(
        exit_ok=all(run.exit_ok for run in runs),
        complete=all(run.complete for run in runs),
        cases=tuple(case for run in runs for case in run.cases),
        collection_errors=tuple(error for run in runs for error in run.collection_errors),
        output="\n".join(dict.fromkeys(run.output for run in runs)),
        obstacle=next((run.obstacle for run in runs if run.obstacle), None),
        chores=tuple(chore for run in runs for chore in run.chores),
        by_exit_code=any(run.by_exit_code for run in runs),
        stops_early=any(run.stops_early for run in runs),
        is_beyond_box=all(run.is_beyond_box for run in runs),
    )
