"""How each tool's versions are written and chosen."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

LATEST = "latest"  # in place of a range: the newest major version that can be had

_NODE_NAMES = {"fermium": 14, "gallium": 16, "hydrogen": 18, "iron": 20, "jod": 22, "krypton": 24, "lithium": 26}
_OTHER_NAMES = {"nodejs": "node", "golang": "go", "postgres": "postgresql", "mongo": "mongodb"}


@dataclass(frozen=True)
class Dialect:
    oldest: tuple[int, ...] = ()  # of an interpreter: what the sensors' hooks can run on
    # Where a project leaves the choice, the nearest to this has the most packages built for it.
    usual: tuple[int, ...] = ()
    series_parts: int = 1  # of a version, that a project's tests may depend on
    prefix: str = ""  # the pattern of what may stand before a version
    has_pep_440_ranges: bool = False
    # The ranges that a word of the tool's own stands for on a day, the best first. Other text gives none.
    aliases: Callable[[str, date], list[str]] = lambda _word, _today: []


def _node_aliases(alias: str, today: date) -> list[str]:
    """Each October one major version becomes the long-term one: 24 in 2025, and since 2026 the year's own number."""
    if alias in ("latest", "current", "node", "stable"):
        return [LATEST]
    if not alias.startswith("lts"):
        return []
    name = alias.partition("/")[2] or alias.partition("-")[2]
    if name in _NODE_NAMES:
        return [str(_NODE_NAMES[name])]
    year = today.year - 2000 if today.month > 10 else today.year - 2001
    long_term = [*range(year, 25, -1), 24, 22, 20, 18]
    back = int(name[1]) if re.fullmatch(r"-[1-3]", name) else 0
    # The one before still gets fixes, and a mirror may lack the newest.
    return [str(major) for major in long_term[back : back + 2]]


_DIALECTS = {
    "python": Dialect((3, 8), (3, 12), series_parts=2, prefix="cpython[@-]|python", has_pep_440_ranges=True),
    "node": Dialect((18,), (22,), aliases=_node_aliases),
    "deno": Dialect(usual=(2,)),
    "go": Dialect(usual=(1, 24), series_parts=2, prefix="go"),
    "rust": Dialect(usual=(1, 85), series_parts=2),
    "ruby": Dialect((2, 7), (3, 4), series_parts=2, prefix="ruby-"),
}


def dialect_of(tool: str) -> Dialect:
    return _DIALECTS.get(tool, Dialect())


def tool_named(written: str) -> str:
    """Return the catalogue's name for a tool, which version managers and images may call otherwise."""
    return _OTHER_NAMES.get(written.lower(), written.lower())
