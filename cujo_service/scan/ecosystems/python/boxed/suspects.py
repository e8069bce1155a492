"""Narrows a rerun to the tests that Cujo suspects, however the command that runs them is written."""

from __future__ import annotations

import os
from typing import Any

_NONE_FOUND = 5  # pytest's exit code


def _key(test_id: str) -> tuple[str, str]:
    """Return the file's name and the function's. Runners start paths at different folders, and parameters may vary."""
    file, _, name = test_id.partition("::")
    return os.path.basename(file), name.partition("[")[0]


class Suspects:
    @classmethod
    def given(cls) -> Suspects | None:
        """Return None if every test is to run."""
        if "CI_TEST_ONLY" not in os.environ:
            return None
        with open(os.environ["CI_TEST_ONLY"], encoding="utf-8") as file:
            return cls(file.read().splitlines())

    def __init__(self, ids: list[str]) -> None:
        """An id without a test's name stands for its whole file."""
        self._keys = set(map(_key, ids))

    def includes(self, test_id: str) -> bool:
        file, name = _key(test_id)
        return (file, name) in self._keys or (file, "") in self._keys

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if self.includes(item.nodeid)]

    def pytest_sessionfinish(self, session: Any) -> None:
        """The suspects may be in the command's next suite, which must still start."""
        if session.exitstatus == _NONE_FOUND:
            session.exitstatus = 0
