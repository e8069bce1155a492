"""Finds the tests that a change removes together with the module that they test."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from cujo_service.scan.analysis.pairing import file_of, function_of
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.model.observations import SideSeen
from cujo_service.scan.model.testing import TestCase
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.repository.git import TooLargeError

MAX_DELETED = 500  # files that are looked at
_SOURCES = tuple(ending for ecosystem in ECOSYSTEMS for ending in ecosystem.sources)
_IMPORT = re.compile(r"^.{0,200}\b(?:import|require|from|use|mod)\b.{0,300}", re.MULTILINE)
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")


def retired_tests(plan: Plan, base: SideSeen, head: SideSeen) -> tuple[str, ...]:
    """Return the ids of base's tests that head lacks, and whose module or whole project is deleted."""
    deleted = [change.old for change in plan.changes if change.old and not change.new][:MAX_DELETED]
    if not deleted:
        return ()
    kept = {case.id for case in _cases(head)}
    gone = [case for case in _cases(base) if case.id not in kept]

    @cache
    def text_of(path: str) -> str:
        with suppress(TooLargeError):
            return plan.base.text(path) or ""
        return ""

    @cache
    def home_of(file: str, name: str) -> str:
        """Return the file that holds a test. Not every runner names it."""
        return file if file in plan.base.paths else next((path for path in deleted if name in text_of(path)), "")

    homes = {case.id: home_of(case.path or file_of(case.id), _name(case)) for case in gone}
    test_files = set(homes.values())
    modules = [(path, name) for path in deleted if path not in test_files for name in _names_of(plan, path)]
    test_files |= {case.path or file_of(case.id) for case in _cases(head)}
    staying = {_words(_stem(path)) for path in plan.head.paths if path.endswith(_SOURCES) and path not in test_files}

    @cache
    def within_reach(home: str) -> list[tuple[str, str]]:
        """Return the deleted modules that a file of tests imports, or that lie beside it with its own ending."""
        lines = " ".join(_IMPORT.findall(text_of(home)))
        imports = _words(lines).replace(" import ", " ")  # `from shop import price` names shop/price

        def is_imported(path: str, name: str) -> bool:
            # A snapshot, a fixture or a page of the docs often bears the name of a module that stays.
            is_code = path.endswith(_SOURCES) or posixpath.basename(path) in lines
            with_folder = _words(f"{posixpath.basename(posixpath.dirname(path))} {name}")
            return is_code and name in imports and (name not in staying or with_folder in imports)

        return [(path, name) for path, name in modules if is_imported(path, name) or _kind(path) == _kind(home)]

    def is_retired(case: TestCase) -> bool:
        if not (home := homes[case.id]):
            return False
        named = _words(f"{posixpath.basename(home)} {case.id.partition('::')[2]}")
        # A deleted file that lies among the tests may be only a helper of theirs.
        helpers = f"{posixpath.dirname(home)}/".lstrip("/")
        is_deleted = home not in plan.head.paths
        return any(name in named or (is_deleted and not path.startswith(helpers)) for path, name in within_reach(home))

    vanished = tuple(
        project.prefix for project in base.projects if project.folder and not plan.head.below(project.folder)
    )
    return tuple(case.id for case in gone if case.id.startswith(vanished) or is_retired(case))


def _cases(side: SideSeen) -> Iterable[TestCase]:
    return (case for project in side.projects.values() if project.tests for case in project.tests.cases)


def _name(case: TestCase) -> str:
    return function_of(case.id).rpartition("::")[2].partition("/")[0]


def _kind(path: str) -> tuple[str, str]:
    return posixpath.dirname(path), posixpath.splitext(path)[1]


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _names_of(plan: Plan, path: str) -> list[str]:
    """Return the names by which code may know a deleted file: its own, and its folder's if that is gone too."""
    folder = posixpath.dirname(path)
    names = [_stem(path), *([posixpath.basename(folder)] if folder and not plan.head.below(folder) else [])]
    return [words for words in map(_words, names) if words.strip()]


def _words(text: str) -> str:
    """Return the words between spaces, so that `GiftCard`, `gift_card` and `gift-card` are found in each other."""
    return f" {' '.join(_WORD.findall(text)).lower()} "
