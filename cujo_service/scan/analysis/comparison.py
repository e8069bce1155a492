"""Compares two runs of a test suite, following renamed files, moved tests and changed parameters."""

import posixpath
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from cujo_service.scan.analysis.pairing import WORST_LAST, file_of, function_of, pairs
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.testing import TestCase, TestRun

_NOTHING = TestRun(exit_ok=True, complete=True)


@dataclass
class Difference:
    """Cases are head's, but for those that only base has."""

    regressed: list[TestCase] = field(default_factory=list)
    still_failing: list[TestCase] = field(default_factory=list)
    new_failing: list[TestCase] = field(default_factory=list)
    fixed: list[TestCase] = field(default_factory=list)
    removed: list[TestCase] = field(default_factory=list)
    newly_skipped: list[TestCase] = field(default_factory=list)
    broken_files: list[TestCase] = field(default_factory=list)  # they load on base, or are new
    still_broken_files: list[TestCase] = field(default_factory=list)
    crashed: bool = False  # head's command fails in a way that no test accounts for, and base's does not
    new_skipped: list[TestCase] = field(default_factory=list)  # base lacks them
    # Of the new failing ones, each that took the place of a passing test and may be the same, after that test.
    namesakes: list[tuple[TestCase, TestCase]] = field(default_factory=list)
    retried: list[TestCase] = field(default_factory=list)  # they passed at once on base, and on head at a later attempt
    # Files that the change leaves alone, whose tests all gave no result in a run that failed.
    silent_files: list[str] = field(default_factory=list)
    on_base: dict[str, TestCase] = field(default_factory=dict)  # base's case, by the id of each one that fails on head

    @property
    def suspect(self) -> bool:
        return bool(self.regressed or self.broken_files or self.crashed)


def edited_in(changes: Iterable[Change]) -> set[str]:
    return {change.new for change in changes if change.new}


def compare(
    base: TestRun | None,
    head: TestRun | None,
    renames: Mapping[str, str] | None = None,
    edited: Collection[str] = (),
    moved: Collection[str] = (),
) -> Difference:
    """`edited` holds the files that the change touches, and `moved` the ids on head of tests known to be base's."""
    before, after, renames = base or _NOTHING, head or _NOTHING, renames or {}
    if base and after.by_exit_code and not before.by_exit_code and not after.exit_ok:
        # Base has results for each test, so this is a runner that never started, and not a new test.
        after = replace(after, complete=False, cases=())
    died = not after.complete and not after.exit_ok
    difference = Difference(crashed=(_fails_unexplained(after) and before.exit_ok) or (died and before.complete))
    broken_before = {_renamed(error.id, renames) for error in before.collection_errors}
    for error in after.collection_errors:
        # A base that gave no results cannot show that the file loaded there.
        still = error.id in broken_before or not before.complete
        (difference.still_broken_files if still else difference.broken_files).append(error)
    for old, new, sure in pairs(_by_id(before.cases, renames), _by_id(after.cases, {}), edited):
        if sure or not (old and new) or new.id in moved or (old.status, new.status) != ("passed", "failed"):
            _sort(old, new, difference)
        else:
            difference.new_failing.append(new)
            difference.namesakes.append((old, new))
    if before.by_exit_code and after.by_exit_code and len(before.cases) + len(after.cases) > 2:
        # Each suite of a chain is a case, and a change may break one as it renames it.
        difference.crashed |= before.exit_ok and not after.exit_ok and not difference.regressed
        difference.removed = difference.removed if len(before.cases) > 1 else []
    if after.hung and not before.hung:
        # A test that fails may leave behind what the runner then waits for. One that fails on base too did not.
        difference.crashed |= not (difference.regressed or difference.broken_files or difference.new_failing)
    # Tests that never got their chance were not removed.
    unloaded = {file_of(error.id) for error in after.collection_errors}
    ran_out = after.complete and (bool(after.cases) or not unloaded)
    difference.removed = [case for case in difference.removed if ran_out and not _within(case.id, unloaded)]
    if not after.exit_ok and not after.stops_early:
        answered = {case.path for case in after.cases}
        paths = {case.path for case in difference.removed if case.path and case.path not in renames}
        difference.silent_files = sorted(paths - answered - set(edited))
    return difference


def is_same_test(old_file: str, new_file: str, new: TestCase) -> bool:
    """Given the text of both files: whether the line at which the new one fails was in the old one's file."""
    name = function_of(new.id).rpartition("::")[2]
    lines = (line.strip() for line in new_file.split("\n")[(new.line or 1) - 1 :])
    telling = next((line for line in lines if line and f"{name}(" not in line), "")
    return bool(new.line and telling) and telling in map(str.strip, old_file.split("\n"))


def under_heads_ids[T](
    base: Mapping[ProjectId, T], head: Collection[ProjectId], renames: Mapping[str, str]
) -> dict[ProjectId, T]:
    """Base's projects, following each whose manifest moved to a new folder."""
    followed = dict(base)
    for old in (project_id for project_id in base if project_id not in head):
        for before, after in renames.items():
            new = ProjectId(old.ecosystem, posixpath.dirname(after))
            if posixpath.dirname(before) == old.folder and new in head and new not in followed:
                followed[new] = followed.pop(old)
                break
    return followed


def results_in(again: TestRun, first: TestRun) -> dict[str, TestCase]:
    """Return the cases of a rerun by their ids in the first run, where their parameters may differ."""
    matched = pairs(_by_id(first.cases, {}), _by_id(again.cases, {}))
    return {old.id: new for old, new, sure in matched if old and new and sure}


def _within(test_id: str, unloaded: set[str]) -> bool:
    """A folder fails to load when its `conftest.py` does."""
    parts = file_of(test_id).split("/")
    return any("/".join(parts[: depth + 1]) in unloaded for depth in range(len(parts)))


def _fails_unexplained(run: TestRun) -> bool:
    return not run.exit_ok and not run.collection_errors and not any(case.status == "failed" for case in run.cases)


def _renamed(test_id: str, renames: Mapping[str, str]) -> str:
    file = file_of(test_id)
    return renames.get(file, file) + test_id[len(file) :]


def _by_id(cases: Iterable[TestCase], renames: Mapping[str, str]) -> dict[str, TestCase]:
    """Where two share an id, a failure is not hidden by a pass."""
    return {_renamed(case.id, renames): case for case in sorted(cases, key=lambda case: WORST_LAST[case.status])}


def _sort(old: TestCase | None, new: TestCase | None, difference: Difference) -> None:
    if old and new and new.status == "failed":
        difference.on_base[new.id] = old
    match (old.status if old else None, new.status if new else None):
        case ("passed", "failed"):
            group = difference.regressed
        case ("failed", "failed"):
            group = difference.still_failing
        case (_, "failed"):
            group = difference.new_failing
        case ("failed", "passed"):
            group = difference.fixed
        case ("passed", "skipped"):
            group = difference.newly_skipped
        case (None, "skipped"):
            group = difference.new_skipped
        case ("passed", None):
            group = difference.removed
        case ("passed", "passed") if old and new and new.retried and not old.retried:
            group = difference.retried
        case _:
            return
    group.extend(case for case in (new or old,) if case)
