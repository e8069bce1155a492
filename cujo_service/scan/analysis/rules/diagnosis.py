"""Says what a project that works on neither side lacks: the error's own line, and the key in `.cujo.yml` that mends it.

The text is the project's own, so it chooses advice and never a verdict.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cujo_service.scan.model.causes import NO_DOCKER_SIGN, Cause, CauseKind
from cujo_service.text import one_line, visible

MAX_LINES = 400
DECLARE = "If Cujo chose the wrong commands, declare `install` and `test` in `.cujo.yml`; `cujo init` prints a start."
_IN_POLICY = "in `.cujo.yml` on the default branch"
_VARIABLE = r"(?P<name>(?-i:\b[A-Z][A-Z0-9_]{2,80}\b))"
_LONG_VARIABLE = r"(?P<name>(?-i:\b[A-Z][A-Z0-9]{0,40}_[A-Z0-9_]{1,60}\b))"
_ERROR = re.compile(r"\b\w*(?:error|exception)\b|\bpanic|\bfatal\b|\N{MULTIPLICATION SIGN}", re.IGNORECASE)
_FRAME = re.compile(
    r"File \"|at |from \S+:\d+:in |raise |throw |>|\^|Traceback|FAILED|ERROR:? \S+ \(|make(\[\d+\])?: \*\*\*"
)


class Sign(NamedTuple):
    kind: CauseKind
    patterns: tuple[str, ...]  # any of which, in a line of the failure, shows it
    remedy: str  # `{name}` is the pattern's group of that name


_SIGNS = (
    Sign(
        CauseKind.TOOL,
        (NO_DOCKER_SIGN,),
        f"A box has no Docker. Name the servers that the tests need under `services` {_IN_POLICY}, "
        "or declare a `test` that leaves those tests out.",
    ),
    Sign(
        CauseKind.REGISTRY,
        (
            r"not found in the (package )?registry|is not in (this|the \w+) registry",
            r"\b404\b.{0,20}Not Found.{0,40}https?:|\.tgz\b.{0,40}\b404\b",
            r"No matching (version|distribution|package)|there (is|are) no versions? of|Couldn't find package",
            r"GET https?:\S+ Not Found|unknown revision|reading https?:\S+ 4(04|10)",
        ),
        "The registry lacks it. If it is private, the operator can add its registry; if Cujo uses a mirror, have that "
        "serve it; if it was withdrawn, move to another release.",
    ),
    Sign(
        CauseKind.VARIABLE,
        (
            rf"KeyError: '{_VARIABLE}'",
            rf"{_VARIABLE}\W{{0,2}} (env(ironment)?[ .]?var|(unbound|undefined) variable|parameter (null or )?not set)",
            rf"\benv(ironment)?[ .]?var\w*\W{{1,4}}((is )?(missing|required|not found)\W{{1,4}})?{_VARIABLE}",
            rf"{_LONG_VARIABLE}\W{{0,2}} ((is |was )?(not (set|defined|found)|required|missing|unset))",
            rf"{_LONG_VARIABLE}\W{{0,2}} (must be set|NotPresent)",
            rf"\b(missing|set)\W{{1,3}}(the )?{_LONG_VARIABLE}",
        ),
        "If it is a variable of the environment, give it a value that is no secret: "
        f"`env: {{{{{{name}}: VALUE}}}}` {_IN_POLICY}.",
    ),
    Sign(
        CauseKind.TOOL,
        (r"(?P<name>[\w.+-]{1,60}): (command )?not found$", r"\"(?P<name>[\w.+-]{1,60})\": executable file not found"),
        f"The box has no `{{name}}`. Name it under `tools` {_IN_POLICY}, or have `install` fetch it.",
    ),
    Sign(
        CauseKind.TOOL,
        (r"No interpreter found for Python (?P<name>\d+\.\d+)",),
        f'A step asks for a Python that the box lacks. Add `tools: {{{{python: "{{name}}"}}}}` {_IN_POLICY}.',
    ),
    Sign(
        CauseKind.INSTALL,
        (r"No module named '\w+'", r"Cannot find (module|package) '[@\w]"),
        f"Declare {_IN_POLICY} an `install` that brings it in or, if a step makes it, a `setup`.",
    ),
    Sign(
        CauseKind.SETUP,
        (
            r"no such table|(relation|table|database) \S+ does(n't| not) exist|\bunapplied migration",
            r"No such file or directory|\bENOENT\b|Cannot find module '[./]|No module named '\w+\.",
            r"\b(please|did you|you (need|have|forget|forgot) to) run\b|\brun [`'\"].{1,80} first",
        ),
        f"If a step makes this before the tests, give its command as `setup` {_IN_POLICY}.",
    ),
)


def recognised_cause(failure: str) -> Cause | None:
    """Return the cause that a line of the failure shows, if it is of a known kind."""
    lines = list(_lines(failure))
    for sign in _SIGNS:
        matches = (re.search(pattern, line, re.IGNORECASE) for line in lines for pattern in sign.patterns)
        if found := next(filter(None, matches), None):
            name = found.groupdict().get("name") or ""
            needs = name if sign.kind is CauseKind.VARIABLE else ""
            return Cause(kind=sign.kind, text=_quoted(found.string), remedy=sign.remedy.format(name=name), needs=needs)
    return None


def likely_cause(failure: str, kind: CauseKind, tests_ran: bool = False) -> Cause | None:
    """Return a cause for any failure that says something. Where tests ran, the commands were the right ones."""
    if cause := recognised_cause(failure):
        return cause
    if not (lines := list(_lines(failure))):
        return None
    line = next(filter(_ERROR.search, lines), lines[-1])
    give = f"If they pass elsewhere, give the box what they need with `env`, `setup` or `services` {_IN_POLICY}."
    return Cause(kind=kind, text=_quoted(line), remedy=give if tests_ran else DECLARE)


def _lines(failure: str) -> Iterator[str]:
    """Yield the lines that may state an error, without quoted source and frames."""
    lines = (one_line(line.removeprefix("E "), 240) for line in visible(failure).splitlines()[:MAX_LINES])
    return (line for line in lines if line.strip("…") and not _FRAME.match(line))


def _quoted(line: str) -> str:
    code = line.replace("`", "'")
    return f"`{code}`."
