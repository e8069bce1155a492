"""Gives base and head the same order of tests and the same random numbers.

A seed alone would not do: with one more test in the list, the same seed shuffles all the others anew.
"""

from __future__ import annotations

import argparse
import os
import sys

# Bound now: tests replace these.
from random import getstate as _getstate
from random import random as _draw
from random import seed as _seed
from typing import Any

# Each rerun draws other numbers. Else a test that fails by chance would fail in every one.
_RERUN = os.environ.get("CI_TEST_RERUN", "")
SEED = 1 + int(_RERUN or 0)

_NO_SHUFFLING = {
    "randomly_reorganize": False,  # pytest-randomly
    "random_order_enabled": False,  # pytest-random-order
    "random_order_bucket": "none",
    "random": False,  # pytest-random
}
_SEEDS = {"randomly_seed": SEED, "hypothesis_seed": "1"}  # an example that Hypothesis found is no chance failure


def fix_pytest_options(options: Any) -> None:
    """A seed that the project chose is the same on both sides already."""
    for name, value in _NO_SHUFFLING.items():
        if getattr(options, name, None):
            setattr(options, name, value)
    for name, seed in _SEEDS.items():
        if getattr(options, name, "") in (None, "default"):
            setattr(options, name, seed)


def keep_django_in_order() -> None:
    """Called as unittest loads, which is after Django has copied its command line and before it reads it."""
    parse = argparse.ArgumentParser.parse_known_args

    def parse_known_args(*args: Any, **kwargs: Any) -> Any:
        options, rest = parse(*args, **kwargs)
        if getattr(options, "shuffle", False) is None:  # given without a seed
            options.shuffle = False
        return options, rest

    if "django" in sys.modules and "--shuffle" in sys.argv:
        argparse.ArgumentParser.parse_known_args = parse_known_args  # type: ignore[method-assign]


class Dice:
    """Seeds `random` for each test, so that what one draws does not depend on which tests came before it."""

    def __init__(self, worker: str = "") -> None:
        self._worker = worker
        # Workers must collect the same tests, so they start alike.
        _seed(SEED)
        self._untouched = _getstate()
        self._reseeds: bool | None = None

    def roll(self, test: str) -> None:
        # A project that seeds or draws as its tests load may count on one sequence for all of them.
        if self._reseeds is None:
            self._reseeds = _getstate() == self._untouched
            if self._worker:
                _seed(f"{_draw()} {self._worker}")
        if self._reseeds:
            _seed(test + _RERUN)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.roll(nodeid)
