"""Remembers which of a repository's tests were flaky, so that a later change is not asked to answer for them.

What it holds can turn a warning into a note, and never lifts a block.
"""

from collections.abc import Collection, Iterable

from pydantic import BaseModel

from cujo_service.scan.request import ScanRequest
from cujo_service.scan.turns.cache import ReportCache

MAX_TESTS = 1_000
MAX_PATHS = 100


class FlakyTests(BaseModel):
    # By test, the newest last: the changed files that may be to blame, being part of each change in which it flaked.
    suspected_files: dict[str, frozenset[str]] = {}


class FlakyMemory:
    def __init__(self, cache: ReportCache, request: ScanRequest, changed: Collection[str]) -> None:
        self._cache, self._changed, self._is_used = cache, frozenset(changed), request.use_cache
        self._key = ["flaky tests", str(request.repository.path)]

    def known(self) -> tuple[str, ...]:
        """Return the tests that flaked in an earlier scan, when none of the files that are now changed could be why."""
        earlier = self._recall() if self._is_used else {}
        return tuple(test for test, files in earlier.items() if files.isdisjoint(self._changed))

    def remember(self, flaky: Iterable[str], on_base: Collection[str]) -> None:
        """Add this scan's flaky tests. Those in `on_base` flaked there too."""
        tests = self._recall()
        for test in flaky:
            files = tests.pop(test, self._changed) & self._changed
            tests[test] = frozenset() if test in on_base else frozenset(sorted(files)[:MAX_PATHS])
        if tests:
            self._cache.put(self._key, FlakyTests(suspected_files=dict(list(tests.items())[-MAX_TESTS:])))

    def _recall(self) -> dict[str, frozenset[str]]:
        return dict((self._cache.get(self._key, FlakyTests) or FlakyTests()).suspected_files)
