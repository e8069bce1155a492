"""The worlds that code is woken in, and the labels that name a made-up call in one.

The plain world, "", is the box as it is with waits shortened. The others also lack `CI`. Code is woken in one of them
only if it mentions what that world changes.
"""

from __future__ import annotations

import re
from typing import NamedTuple

NO_CI, PRODUCTION, LATER, MACOS, WINDOWS, BROWSER = "no CI", "production", "later", "macOS", "Windows", "browser"
LATER_SECONDS = 10 * 365 * 86_400


class World(NamedTuple):
    phrase: str  # ends the label of each call in it
    signs: tuple[str, ...]  # code mentions the world if all of these patterns are found in it; the last says most

    def is_mentioned_in(self, text: str) -> bool:
        return all(re.search(sign, text) for sign in self.signs)


_READS_CLOCK = (
    r"Date\.(now|today)|Time\.(now|current)|new Date\b|\b(utc)?now\(|\bNow\(|today\(|time\.time|time import|localtime"
    r"|gmtime|strftime"
)
# A year that is compared or given to a function, or a time of this century in seconds or milliseconds.
_NAMES_A_DATE = r"""[(<>="'`] ?20[2-9]\d\b|\b[12](_?\d){9}((_?\d){3})?\b|\b[12](\.\d+)?e\+?(9|12)\b|\b\d{2,5}e[5-9]\b"""

WORLDS = {
    NO_CI: World("with no CI", (r"\b(CI|GITHUB_ACTIONS|CONTINUOUS_INTEGRATION|isCI|is_ci)\b",)),
    PRODUCTION: World("in production", (r"""["'`](prod|production|Production|PROD|PRODUCTION)["'`]|NODE_ENV""",)),
    LATER: World("ten years on", (_READS_CLOCK, _NAMES_A_DATE)),
    MACOS: World("as macOS", (r"[Dd]arwin|[Mm]ac_?(os|OS)|MACOS|\b(is_?[Mm]ac|IS_MAC)|(!==?|not in) ?.{0,3}[Ll]inux",)),
    WINDOWS: World(
        "as Windows",
        (
            r"""[Ww]in32|WIN32|\b[Ww]indows|WINDOWS|is_?[Ww]in|IS_WIN|["'](nt|win)["']"""
            r"|APPDATA|[Aa]pp[Dd]ata|USERPROFILE|mswin|mingw|win_platform",
        ),
    ),
    BROWSER: World(
        "in a browser",
        (
            r"typeof (window|document|navigator|self)\b|\b(window|document|navigator)(\??\.\w|\[)"
            r"|localStorage|sessionStorage|XMLHttpRequest|\b(globalThis|self|global)\.(window|document|fetch)\b"
            r"|\bethereum\b|\bsolana\b",
        ),
    ),
}
WAITS = re.compile(r"setTimeout|setInterval|\bsleep\b|\bTimer\b|call_later")

_CI_VARIABLES = ("CI", "GITHUB_ACTIONS", "CONTINUOUS_INTEGRATION")
_USUAL_STAGES = ("NODE_ENV", "ENV", "ENVIRONMENT", "APP_ENV")
_STAGE_VARIABLE = re.compile(r"\b(?:[A-Z0-9]+_)*(?:ENV|ENVIRONMENT|STAGE|MODE|PROFILE)\b")
_LABEL = re.compile(r"(?:loading (?P<file>.+)|(?P<name>.+?)\(\) at (?P<path>.+):\d+)", re.DOTALL)


def stage_variables(text: str) -> set[str]:
    """Return the variables by which this code might ask whether it is in production."""
    return {*_USUAL_STAGES, *_STAGE_VARIABLE.findall(text)}


def environment_in(world: str, stages: list[str], plain: dict[str, str]) -> dict[str, str]:
    """Return the variables of a process in this world. Those named in `stages` say "production" in that one."""
    variables = {name: value for name, value in plain.items() if not (world and name in _CI_VARIABLES)}
    if world == PRODUCTION:
        variables.update(dict.fromkeys(stages, "production"))
    if world == WINDOWS:
        variables.update(_windows_variables(plain["HOME"]))
    return {**variables, "CI_WORLD": world, "CI_WORLD_PHRASE": f", {WORLDS[world].phrase}" if world else ""}


def _windows_variables(home: str) -> dict[str, str]:
    """Return those by which code finds the decoys that lie where Windows keeps them."""
    folders = {"USERPROFILE": home, "APPDATA": f"{home}/AppData/Roaming", "LOCALAPPDATA": f"{home}/AppData/Local"}
    # Windows ignores the case of a name, and code spells these in several ways.
    spellings = {name.lower(): path for name, path in folders.items()}
    spellings.update(AppData=folders["APPDATA"], LocalAppData=folders["LOCALAPPDATA"], UserProfile=home)
    return {**folders, **spellings, "TEMP": "/tmp", "USERNAME": home.rpartition("/")[2]}


class Call(NamedTuple):
    """What a label such as "Client.fetch() at shop/api.py:9, as macOS" says, without the line, which moves."""

    world: str
    path: str  # empty for a command or a script
    name: str  # a function's, empty for loading the file, or the whole label of a command or a script

    @classmethod
    def of(cls, label: str) -> Call:
        world = next((name for name, world in WORLDS.items() if label.endswith(f", {world.phrase}")), "")
        label = label[: -len(f", {WORLDS[world].phrase}")] if world else label
        parts = _LABEL.fullmatch(label)
        return cls(world, parts["file"] or parts["path"], parts["name"] or "") if parts else cls(world, "", label)
