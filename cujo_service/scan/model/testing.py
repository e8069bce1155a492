"""What came of a project's install and of its tests."""

from dataclasses import dataclass
from typing import Literal

from cujo_sandbox.reports import FreeText
from cujo_service.scan.model.causes import Cause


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
    kind: Literal["build", "set-up", "check"]  # a check is a linter, a type checker or an audit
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
    hung: tuple[FreeText, ...] = ()  # the command lines of the processes that the box stopped as hung

    @property
    def failures(self) -> list[TestCase]:
        return [*self.collection_errors, *(case for case in self.cases if case.status == "failed")]

    @property
    def is_clean(self) -> bool:
        return self.complete and self.exit_ok and not self.failures and all(each.ok for each in self.chores)
