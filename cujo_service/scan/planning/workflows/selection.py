"""Tells whether two jobs, or two rows of a matrix, test different parts of a project."""

import re
from collections.abc import Iterable
from itertools import pairwise

from cujo_service.scan.ecosystems.commands import Command, within

_CHOOSING_OPTION = re.compile(r"--?(k|shard|splits|group|partition|run|test|package|p|project|selectProjects|tags?)")
_TASK_FOR_A_PART = re.compile(r"tests?[:_-](?!cov|ci\b)[\w:-]+|unit[\w:-]*")


def selection(tests: Iterable[Command], places: set[str]) -> frozenset[str]:
    """Return the words by which test commands choose some of the tests. `places` has every file and folder."""
    words = set()
    for command in tests:
        words.add(f"in {command.folder}")
        is_after_runner = False
        for before, word in pairwise(command.words):
            is_after_runner |= "test" in before
            path = within(command.folder, word.removesuffix("/...").partition("::")[0])
            is_option = "=" in word and _CHOOSING_OPTION.fullmatch(word.partition("=")[0])
            if _CHOOSING_OPTION.fullmatch(before) or (before == "-m" and is_after_runner):
                words.add(f"{before}={word}")
            elif is_option or _TASK_FOR_A_PART.fullmatch(word):
                words.add(word)
            elif is_after_runner and path in places and path != command.folder and not before.startswith("--"):
                words.add(path)
    return frozenset(words)
