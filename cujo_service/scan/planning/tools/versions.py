"""What a version, a range or an alias such as `lts/*` allows."""

import re
from datetime import date

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from semantic_version import NpmSpec, Version

from cujo_sandbox.tools.dialects import dialect_of

MAX_RANGE = 200  # characters

_NEWEST = ("latest", "current", "stable", "oldstable", "beta", "nightly", "canary", "tip", "x", "*")
_PLAIN = r"(\d+(?:\.(?:\d+|x|\*)){0,2})(?:t|-.*|(?:a|b|rc|beta)\d+t?)?"


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(each[:9]) for each in re.findall(r"\d+", version)[:3])


def alternatives(tool: str, written: str, today: date) -> list[str]:
    """The ranges that a preference stands for, the best first. What is not known, such as PyPy, gives none."""
    found, dialect = [], dialect_of(tool)
    for part in written[:MAX_RANGE].lower().split("||"):
        part = part.strip()
        if aliased := dialect.aliases(part, today):
            found += aliased
        elif part.partition("-")[0] in _NEWEST:
            found.append("*")
        elif plain := re.fullmatch(f"(?:{dialect.prefix}|v)?{_PLAIN}", part):
            found.append(re.sub(r"(\.[x*])+$", "", plain[1]))
        elif part and _parse(tool, part):
            found.append(part)
    return list(dict.fromkeys(found))


def series(tool: str, wanted: str) -> str:
    """Without the parts that a project's tests seldom depend on."""
    if not re.fullmatch(r"[\d.]+", wanted):
        return wanted
    return ".".join(wanted.split(".")[: dialect_of(tool).series_parts])


def allows(tool: str, wanted: str, version: str) -> bool:
    """A range that cannot be read allows all: the project's installer has its own say."""
    spec = _parse(tool, wanted)
    major, minor, patch = (*numbers(version), 0, 0, 0)[:3]
    if isinstance(spec, SpecifierSet):
        return spec.contains(f"{major}.{minor}.{patch}")
    return spec is None or Version(major=major, minor=minor, patch=patch) in spec


def _parse(tool: str, wanted: str) -> SpecifierSet | NpmSpec | None:
    if len(wanted) > MAX_RANGE:
        return None
    try:
        if dialect_of(tool).has_pep_440_ranges and re.match(r"[<>=!~]", wanted):
            return SpecifierSet(wanted)
    except InvalidSpecifier:
        pass  # a workflow gives Python's range in npm's form
    try:
        return NpmSpec(" ".join(re.sub(r"([<>=^~])\s*v?(?=\d)", r"\1", wanted).replace(",", " ").split()))
    except (ValueError, AttributeError):
        return None
