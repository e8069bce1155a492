"""The one form that every kind of manifest is read into."""

import bisect
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from cujo_sensors.layout import CHECKOUT
from cujo_service.text import one_line

MAX_REQUIREMENT = 4_096  # characters, without hashes
_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*)"|\'([^\']*)\'|^\s*([\w.-]+)\s*=')


class PastLimitError(ValueError):
    """A manifest may be right, but Cujo does not read so much."""

    def __init__(self, excess: str) -> None:
        super().__init__(f"{excess}, which is Cujo's limit")


@dataclass(frozen=True)
class PipRequirement:
    """One requirement, and where it is written."""

    text: str  # what follows `pip install`: a PEP 508 string, a URL, or an absolute path in the box
    path: str
    line: int | None = None
    name: str | None = None  # normalised; a bare URL or folder has none until it is built
    extras: frozenset[str] = frozenset()
    marker: str = ""
    pin: str | None = None
    local: str | None = None  # the file or folder in the repository that it is installed from
    editable: bool = False
    hashes: tuple[str, ...] = ()
    problem: str = ""  # why it cannot be given to an installer
    is_past_limit: bool = False  # the problem is one of Cujo's limits, and no mistake of the author's

    def as_line(self) -> str:
        return ("-e " if self.editable else "") + self.text + "".join(f" --hash={each}" for each in self.hashes)


@dataclass
class Group:
    """Requirements that are meant to be installed together."""

    kind: Literal["runtime", "extra", "group", "file", "environment", "build", "lock"]
    name: str
    requirements: list[PipRequirement] = field(default_factory=list)
    constraints: list[PipRequirement] = field(default_factory=list)
    options: list[str] = field(default_factory=list)  # lines of a requirements file, such as "--find-links ..."

    def include(self, other: "Group") -> None:
        self.requirements = list(dict.fromkeys([*self.requirements, *other.requirements]))
        self.constraints = list(dict.fromkeys([*self.constraints, *other.constraints]))
        self.options = list(dict.fromkeys([*self.options, *other.options]))


@dataclass
class Environment:
    """One of tox or Hatch."""

    group: Group
    extras: list[str] = field(default_factory=list)
    dependency_groups: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    defaults: list[str] = field(default_factory=list)  # the variables that give way to a workflow's

    def __bool__(self) -> bool:
        return bool(self.group.requirements or self.extras or self.dependency_groups or self.commands or self.variables)


def declare(text: object, path: str, line: int | None) -> PipRequirement:
    """A PEP 508 requirement. Its text is written afresh, so that it can hold no second line or option."""
    if not isinstance(text, str):
        return broken(text, path, line, "a requirement is a string")
    try:
        requirement = Requirement(" ".join(within_limit(text).split()))
    except InvalidRequirement as error:
        return broken(text, path, line, str(error).partition("\n")[0])
    except (PastLimitError, RecursionError) as error:
        return broken(text, path, line, error)
    pins = [each.version for each in requirement.specifier if each.operator in ("==", "===")]
    return PipRequirement(
        str(requirement),
        path,
        line,
        name=canonicalize_name(requirement.name),
        extras=frozenset(map(canonicalize_name, requirement.extras)),
        marker=str(requirement.marker or ""),
        pin=pins[0] if pins and "*" not in pins[0] else None,
    )


def within_limit(text: str) -> str:
    """A requirement, or a part of one, unless it is too long to be parsed quickly."""
    if len(text) > MAX_REQUIREMENT:
        raise PastLimitError(f"a requirement is longer than {MAX_REQUIREMENT:,} characters")
    return text


def broken(text: object, path: str, line: int | None, why: str | Exception) -> PipRequirement:
    """A requirement that stands for what could not be read."""
    if isinstance(why, RecursionError):
        why = PastLimitError("it is nested deeper than a parser goes")
    place = f"{path}:{line}" if line else path
    problem = f"{place} cannot be read: {one_line(str(why))}"
    shown = one_line(str(text), 200)
    return PipRequirement(shown, path, line, problem=problem, is_past_limit=isinstance(why, PastLimitError))


def inside(folder: str, path: str) -> str:
    """`path`, as written in `folder`, relative to the repository; "" for its root."""
    joined = posixpath.normpath(posixpath.join(folder, path)).removeprefix(f"{CHECKOUT}/")
    return "" if joined in (".", CHECKOUT) else joined


def in_box(path: str) -> str:
    return posixpath.normpath(posixpath.join(CHECKOUT, path))


def table(data: object, *keys: str) -> dict[str, Any]:
    """A nested table of parsed TOML; empty where the author left it out or wrote something else."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def array(data: object) -> list[Any]:
    return data if isinstance(data, list) else []


def strings(data: object) -> list[str]:
    return [each for each in array(data) if isinstance(each, str)]


class Lines:
    """Finds a value's line, which neither tomllib nor configparser keeps."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for number, line in enumerate(text.split("\n"), start=1):
            line = line[:MAX_REQUIREMENT]
            tokens = {line.strip(), line.partition("=")[2].strip()}
            tokens.update(match[match.lastindex or 0].replace('\\"', '"') for match in _TOKEN.finditer(line))
            for token in tokens:
                self._numbers[token].append(number)

    def find(self, token: object, after: int | None = None) -> int | None:
        numbers = self._numbers.get(str(token).strip(), [])
        if not numbers:
            return after
        return numbers[min(bisect.bisect_left(numbers, after or 0), len(numbers) - 1)]

    def declare(self, texts: Iterable[object], key: str) -> list[PipRequirement]:
        start = self.find(key)
        return [declare(text, self.path, self.find(text, start)) for text in texts]
