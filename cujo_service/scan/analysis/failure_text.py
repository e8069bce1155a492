"""Says whether two failures of one test are the same, whatever differs from run to run or when lines move."""

import re
from collections import Counter
from collections.abc import Collection

from cujo_service.scan.analysis.evidence import ProjectPair
from cujo_service.scan.model.testing import TestCase

_TELLING_LINES = 3
# A line of a stack, with the source that is quoted under it.
_FRAME = re.compile(r'^ *File ".*(?:\n {4}.*)*|^\s+at .*|^goroutine \d(?:.*\n?)*|^Traceback .*|^….*', re.MULTILINE)
_ERROR = re.compile(r"[\w.]{0,80}(Error|Exception)\b")
_FLEETING = re.compile(
    r"\S*(?:\btmp|/temp\b|\.\.\.|…)\S*"  # a temporary name, or a value that was shortened
    r"|\S*-(?=[a-z]{0,11}(?-i:[A-Z\d]))[a-z\d]{6,12}\b\S*"  # a name with a random ending
    r"| \(\d+\)"  # the id of a thread or a process
    r"|\b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b[ ,\d]*"
    r"|\b(?:line|pid|process|port|fd|thread|worker|attempts?|took|after|elapsed)\b\W{0,3}[\d.]+"
    r"|\bdatetime\([^)]*\)|\d[\d.]{0,20} ?(?:[mnuµ]?s|sec(?:ond)?s?|min(?:ute)?s?)\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\w./:\\+-]+")
# Any other word with a digit may be an address, a port, a time, a place in a file or an id.
_STEADY_WORD = re.compile(r"\D+|-?\d{1,3}(?:\.\d{1,2})?[.:]?")
_MEASURES = re.compile(r" [<>]=? |\b(?:less|greater|below|above|at most|at least|within|exceed)", re.IGNORECASE)


def failing_alike(pair: ProjectPair, edited: Collection[str]) -> list[TestCase]:
    """Return the tests that fail in the same way on both sides. A whole command's output says too much to compare."""
    cases, on_base = pair.difference.still_failing, pair.difference.on_base
    if pair.head and pair.head.tests and pair.head.tests.by_exit_code:
        return cases
    return [case for case in cases if not fails_another_way(on_base[case.id], case, edited)]


def fails_another_way(on_base: TestCase, on_head: TestCase, edited: Collection[str]) -> bool:
    """Return whether head fails with another error, or at another line of a file that the change does not touch."""
    has_lines = on_base.line and on_head.line and on_base.path == on_head.path and on_head.path not in edited
    if has_lines and on_base.line != on_head.line:
        return True
    return bool(on_base.message and on_head.message) and _gist(on_base.message) != _gist(on_head.message)


def _gist(message: str) -> Counter[str]:
    """Return the steady words of the error, without their order, which a set does not keep."""
    lines = [line.strip() for line in _FRAME.sub("", message).splitlines() if line.strip()]
    start = max((at for at, line in enumerate(lines) if _ERROR.match(line)), default=0)
    assertions = [line for line in lines[:start] if line.startswith(">")]
    text = _FLEETING.sub(" ", "\n".join(line[:300] for line in (*assertions[:1], *lines[start:][:_TELLING_LINES])))
    words = (word for word in _WORD.findall(text) if _STEADY_WORD.fullmatch(word))
    is_measured = _MEASURES.search(text)  # a number that is held against a limit
    return Counter(word for word in words if not (is_measured and re.search(r"\d", word)))
