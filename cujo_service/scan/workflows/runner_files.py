"""Reads the files through which a step speaks to its runner. A box wrote them, so any text may arrive."""

from itertools import takewhile

MAX_FILE = 256 * 2**10  # characters that are read of each
MAX_ENTRIES = 500


def assignments(content: str) -> dict[str, str]:
    """Return the names and values in `GITHUB_ENV` or `GITHUB_OUTPUT`: `name=value`, or `name<<END` up to `END`."""
    found: dict[str, str] = {}
    lines = iter(_lines(content))
    for line in lines:
        name, equals, value = line.partition("=")
        if "<<" in name:
            name, _, end = line.partition("<<")
            value = "\n".join(takewhile(end.__ne__, lines))
        elif not equals:
            continue
        if name in found or len(found) < MAX_ENTRIES:
            found[name] = value
    return found


def folders(content: str) -> list[str]:
    """Return the folders in `GITHUB_PATH`, the one to search first at the front."""
    return [line for line in reversed(_lines(content)) if line][:MAX_ENTRIES]


def _lines(content: str) -> list[str]:
    return content[:MAX_FILE].replace("\0", "").split("\n")
