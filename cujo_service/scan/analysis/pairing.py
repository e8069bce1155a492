"""Says which test on head is which test on base. Only a test that is surely the same can regress."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from cujo_service.scan.model.testing import TestCase

WORST_LAST = {"skipped": 0, "passed": 1, "failed": 2}

# What no author types into a title: temporary paths, dates, times of day, ids and long numbers.
_GENERATED = re.compile(
    r"(?:/var)?/tmp/[^\s\]'\"]*"
    r"|\d{4}-\d\d-\d\d(?:[T ][\d:.]{5,18}Z?)?|\d\d?:\d\d:\d\d(?:\.\d+)?"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?:0x)?[0-9a-f]{16,}\b|\d{10,}",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+")

type Key = Callable[[str], str]
type ById = dict[str, TestCase]


class Pair(NamedTuple):
    old: TestCase | None
    new: TestCase | None
    sure: bool = True  # if not, the new one may only have taken the old one's place


def pairs(old: ById, new: ById, edited: Collection[str] = ()) -> Iterator[Pair]:
    """Match by id, then what is left by ever looser keys. `edited` holds the files that the change touches.

    In a file that nobody edited, a title that differs was made up as the tests ran. Consumes both dictionaries.
    """
    for key in (str, _without_generated):
        yield from (Pair(*each) for each in _match(old, new, key))
    for key in (function_of, _without_numbers):
        yield from (Pair(a, b, (b.path or file_of(b.id)) not in edited) for a, b in _match(old, new, key))
    for key in (_in_any_folder, _name_of, _in_any_class):
        yield from (Pair(a, b, sure=False) for a, b in _match(old, new, key))
    untouched = {file_of(name) for name, case in new.items() if (case.path or file_of(name)) not in edited}
    yield from (Pair(a, b, sure=False) for a, b in _match(old, new, lambda name: _group(name, untouched)))
    yield from _unmatched(old, new)


def file_of(test_id: str) -> str:
    return test_id.partition("::")[0]


def function_of(test_id: str) -> str:
    """The id without its parameters."""
    file, separator, name = test_id.partition("::")
    return file + separator + (name.partition("[")[0] if name.endswith("]") else name)


def _match(old: ById, new: ById, key: Key) -> list[tuple[TestCase, TestCase]]:
    """Takes out those that share a key. An empty key matches nothing."""
    waiting: dict[str, list[str]] = defaultdict(list)
    for test_id in sorted(old, key=lambda each: WORST_LAST[old[each].status]):
        waiting[key(test_id)].append(test_id)
    waiting.pop("", None)
    matched = []
    # Failures meet failures first, so that one which only changed its parameters is not a regression.
    for test_id in sorted(new, key=lambda each: -WORST_LAST[new[each].status]):
        if partners := waiting.get(key(test_id)):
            matched.append((old.pop(partners.pop()), new.pop(test_id)))
    return matched


def _unmatched(old: ById, new: ById) -> Iterator[Pair]:
    yield from (Pair(case, None) for case in old.values())
    yield from (Pair(None, case) for case in new.values())


def _without_generated(test_id: str) -> str:
    file, separator, name = test_id.partition("::")
    return file + separator + _GENERATED.sub("#", name)


def _without_numbers(test_id: str) -> str:
    file, separator, name = _without_generated(test_id).partition("::")
    return file + separator + _WORD.sub(lambda word: word[0] if word[0].isalpha() else "#", name)


def _name_of(test_id: str) -> str:
    return function_of(test_id).partition("::")[2] or test_id


def _bare_name_of(test_id: str) -> str:
    return function_of(test_id).rpartition("::")[2]


def _in_any_folder(test_id: str) -> str:
    return f"{file_of(test_id).rpartition('/')[2]}::{_name_of(test_id)}"


def _in_any_class(test_id: str) -> str:
    return f"{file_of(test_id)}::{_bare_name_of(test_id)}"


def _group(test_id: str, files: set[str]) -> str:
    return file_of(test_id) if "::" in test_id and file_of(test_id) in files else ""
