"""What a version, a range or an alias such as `lts/*` allows."""

import re
from datetime import date

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from semantic_version import NpmSpec, Version

MAX_RANGE = 200  # characters
# What the sensors' hooks can run on.
OLDEST = {"python": (3, 8), "node": (18,), "ruby": (2, 7)}
# Where a project leaves the choice, the nearest to these has the most packages built for it.
USUAL = {"python": (3, 12), "node": (22,), "deno": (2,), "go": (1, 24), "rust": (1, 85), "ruby": (3, 4)}
LATEST = "latest"  # in place of a range: the newest major version that can be had

_NODE_NAMES = {"fermium": 14, "gallium": 16, "hydrogen": 18, "iron": 20, "jod": 22, "krypton": 24, "lithium": 26}
_NEWEST = ("latest", "current", "node", "stable", "oldstable", "beta", "nightly", "canary", "tip", "x", "*")
_PLAIN = re.compile(r"(?:cpython[@-]|python|ruby-|go|v)?(\d+(?:\.(?:\d+|x|\*)){0,2})(?:t|-.*|(?:a|b|rc|beta)\d+t?)?")


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(each[:9]) for each in re.findall(r"\d+", version)[:3])


def alternatives(tool: str, written: str, today: date) -> list[str]:
    """The ranges that a preference stands for, the best first. What is not known, such as PyPy, gives none."""
    found = []
    for part in written[:MAX_RANGE].lower().split("||"):
        part = part.strip()
        if tool == "node" and part in ("latest", "current", "node", "stable"):
            found.append(LATEST)
        elif tool == "node" and part.startswith("lts"):
            found += _node_alias(part, today)
        elif part.partition("-")[0] in _NEWEST:
            found.append("*")
        elif plain := _PLAIN.fullmatch(part):
            found.append(re.sub(r"(\.[x*])+$", "", plain[1]))
        elif part and _parse(tool, part):
            found.append(part)
    return list(dict.fromkeys(found))


def _node_alias(alias: str, today: date) -> list[str]:
    """Each October one major version becomes the long-term one: 24 in 2025, and since 2026 the year's own number."""
    name = alias.partition("/")[2] or alias.partition("-")[2]
    if name in _NODE_NAMES:
        return [str(_NODE_NAMES[name])]
    year = today.year - 2000 if today.month > 10 else today.year - 2001
    long_term = [*range(year, 25, -1), 24, 22, 20, 18]
    back = int(name[1]) if re.fullmatch(r"-[1-3]", name) else 0
    # The one before still gets fixes, and a mirror may lack the newest.
    return [str(major) for major in long_term[back : back + 2]]


def series(tool: str, wanted: str) -> str:
    """Without the parts that a project's tests seldom depend on."""
    if not re.fullmatch(r"[\d.]+", wanted):
        return wanted
    return ".".join(wanted.split(".")[: 2 if tool in ("python", "go", "rust", "ruby") else 1])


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
        if tool == "python" and re.match(r"[<>=!~]", wanted):
            return SpecifierSet(wanted)
    except InvalidSpecifier:
        pass  # a workflow gives Python's range in npm's form
    try:
        return NpmSpec(" ".join(re.sub(r"([<>=^~])\s*v?(?=\d)", r"\1", wanted).replace(",", " ").split()))
    except (ValueError, AttributeError):
        return None
