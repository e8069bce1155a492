"""Reads what `cargo test` prints: unit, integration and doc tests."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.rust.install import RECORDER, first_error
from cujo_service.scan.ecosystems.rust.nextest import nextest_cases
from cujo_service.scan.model.testing import TestCase, TestRun
from cujo_service.scan.repository.fields import mapping, text
from cujo_service.text import clip, last_lines

MAX_MESSAGE = 2_000
_STATUS: dict[str, Literal["passed", "failed", "skipped"]] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_NEXTEST = ".nextest"  # how the names of its logs end
_START = re.compile(r" +(?:Running (?:unittests )?(\S+)(?: \((\S+)\))?|Doc-tests (\S+))$")
_VERBOSE_START = re.compile(r" +Running `(.*)`$")
_TEST = re.compile(r"test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. ?(.*)")
_KIND = re.compile(r"^\[[^\]]*\] +")  # libtest-mimic puts it before a test's name
_END = re.compile(r"^(ok|FAILED|ignored)\b|(ok|FAILED)$")
_DOC_TEST = re.compile(r"(\S+) - (.*?) ?\(line (\d{1,7})\)")
_PANIC = re.compile(r"panicked at (?:'.*', )?([^\s:']{1,300}):(\d{1,7})")


@dataclass
class _Program:
    """One test program, or one crate's doc tests."""

    file: str
    ends: dict[str, str] = field(default_factory=dict)  # by test
    printed: dict[str, list[str]] = field(default_factory=lambda: {"": []})  # by test; "" has the rest
    said_to_fail: set[str] = field(default_factory=set)
    has_begun: bool = False
    has_failed: bool = False
    is_finished: bool = False

    @property
    def is_running(self) -> bool:
        return self.has_begun and not (self.is_finished or self.has_failed)


def read_results(report: StepReport, folder: str) -> TestRun | None:
    written = {path: content for path, content in report.collected.items() if path.startswith(RECORDER.results)}
    if not written:
        return None
    logs = [content for path, content in written.items() if not path.endswith(_NEXTEST)]
    by_nextest = [
        case for path, log in written.items() if path.endswith(_NEXTEST) for case in nextest_cases(log, folder)
    ]
    programs = [program for log in logs for program in _programs(log.split("\n"), folder)]
    for program in programs if not report.ok else ():
        # What a test prints can look like a later result for one that failed.
        program.ends |= dict.fromkeys(program.said_to_fail, "FAILED")
    cases = (*by_nextest, *(case for program in programs for case in _cases(program, folder)))
    # A crash, or a program with a harness of its own.
    unexplained = [each for each in programs if each.has_failed and "FAILED" not in each.ends.values()]
    errors = tuple(TestCase(each.file, "failed", last_lines("\n".join(each.printed[""]))) for each in unexplained)
    return TestRun(
        exit_ok=report.ok,
        complete=report.exit_code is not None and bool(programs or by_nextest or report.ok),
        cases=cases,
        collection_errors=errors,
        output=last_lines(report.output) if programs or by_nextest else first_error(report.output),
        stops_early=any(each.ends and not each.is_finished for each in programs),
    )


def _programs(lines: list[str], folder: str) -> list[_Program]:
    files = dict(_built(lines, folder))
    programs = [_Program("")]
    waiting = speaking = section = ""
    for whole_line in (line for line in lines if not line.startswith('{"reason":')):
        program, line = programs[-1], whole_line[:MAX_MESSAGE]
        if not program.is_running and (file := _started_by(whole_line, files)):
            programs.append(_Program(file))
            waiting = speaking = section = ""
        elif (heading := re.fullmatch(r"---- (.+) ----", line)) and heading[1] in program.printed:
            speaking = heading[1]  # as libtest-mimic writes it
        elif heading := re.fullmatch(r"---- (.+) stdout ----", line):
            speaking = heading[1]
            if section != "successes:":  # which `--show-output` adds
                program.ends[speaking] = "FAILED"
                program.said_to_fail.add(speaking)
        elif line in ("successes:", "failures:") or line.startswith("test result: "):
            speaking, section = "", line
            program.is_finished |= line.startswith("test result: ")
        else:
            program.printed.setdefault(speaking, []).append(line)
            program.has_failed |= bool(re.match(r"error: (doc)?test failed", line))
            program.has_begun |= bool(program.file and re.fullmatch(r"running \d+ tests?", line))
            waiting = "" if speaking else _note_end(program, line, waiting)
    return programs[1:]


def _started_by(line: str, files: dict[str, str]) -> str:
    """The source file of the test program that this line announces, or nothing. A program's own name holds a hash."""
    if verbose := _VERBOSE_START.match(line):
        # It shows the whole command, and does so for the compiler and for build scripts too.
        names = (posixpath.basename(word) for word in verbose[1].split() if "/" in word and "=" not in word)
        return next((files[name] for name in names if name in files), "")
    if start := _START.match(line):
        return files.get(posixpath.basename(start[2] or ""), start[1] or f"doc tests of {start[3]}")
    return ""


def _note_end(program: _Program, line: str, waiting: str) -> str:
    """Returns the test that still has no result: what its child process prints comes between its name and that."""
    if test := _TEST.match(line):
        # libtest-mimic pads kinds and names to the longest, so a new test would rename all the others.
        waiting, line = _KIND.sub(lambda kind: f"{kind[0].rstrip()} ", test[1]).strip(), test[2]
        program.ends[waiting] = "FAILED"
        program.printed.setdefault(_KIND.sub("", waiting), [])
    if waiting and (end := _END.search(line)):
        program.ends[waiting] = end[1] or end[2]
        program.said_to_fail.update([waiting] if line == "FAILED" else [])
        return ""
    return waiting


def _built(lines: list[str], folder: str) -> Iterator[tuple[str, str]]:
    """Each program's name, with its source file. Cargo's own words leave out which member that belongs to."""
    for line in (line for line in lines if line.startswith('{"reason":"compiler-artifact"')):
        try:
            artifact = mapping(json.loads(line))
        except (ValueError, RecursionError):
            continue
        source = text(mapping(artifact.get("target")).get("src_path")) or "/"
        if executable := text(artifact.get("executable")):
            yield posixpath.basename(executable), posixpath.relpath(source, f"{CHECKOUT}/{folder}")


def _cases(program: _Program, folder: str) -> Iterator[TestCase]:
    """A doc test is named by its line, which any edit above it moves. So it gets its number within its item."""
    seen: Counter[str] = Counter()
    for name in sorted(program.ends, key=_line):
        identity = f"{program.file}::{name}"
        if doc := _DOC_TEST.fullmatch(name):
            identity = f"{doc[1]}::doc test of {doc[2] or 'the module'}"
            seen[identity] += 1
            identity += f" ({seen[identity]})" if seen[identity] > 1 else ""
        status = _STATUS[program.ends[name]]
        printed = program.printed.get(_KIND.sub("", name), [])
        lines = (line for line in printed if not line.startswith("note: run with"))
        message = clip("\n".join(lines).strip(), MAX_MESSAGE)
        place = (doc[1], doc[3]) if doc else found.groups() if (found := _PANIC.search(message)) else None
        if status == "failed" and place and not place[0].startswith("/"):
            yield TestCase(
                identity, status, message, posixpath.normpath(posixpath.join(folder, place[0])), int(place[1])
            )
        else:
            yield TestCase(identity, status, message)


def _line(name: str) -> int:
    doc = _DOC_TEST.fullmatch(name)
    return int(doc[3]) if doc else 0
