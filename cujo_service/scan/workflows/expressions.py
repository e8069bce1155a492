"""Works out a workflow's `${{ }}`, as far as its context decides them. No code is run."""

import json
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

MAX_TOKENS = 200
MAX_DEPTH = 20  # of brackets
MAX_TEXT = 32 * 2**10  # characters that are filled in
_MAX_NAMES = 200  # that are searched for one in another letter case

# A value in it may be a function, which is asked for each of its fields by name.
Context = Mapping[str, Any]

_EXPRESSION = re.compile(r"\$\{\{((?:[^'{}]|'[^']*')*+)\}\}")
_PLAIN_NAME = re.compile(r"(?:[\w-]++\.)++([\w-]+)")
_TOKEN = re.compile(r"'(?:[^']|'')*+'|[\w-]+|&&|\|\||[=!<>]=|\S")
# What these lack is known to be empty. What any other lacks is known only to a running workflow.
_COMPLETE = ("matrix", "env", "inputs")
_TOO_LONG = "a value past Cujo's limit"
_FUNCTIONS: dict[str, Callable[..., object]] = {
    "always": lambda: True,
    "success": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
    "startswith": lambda text, start: as_text(text).lower().startswith(as_text(start).lower()),
    "endswith": lambda text, end: as_text(text).lower().endswith(as_text(end).lower()),
    "contains": lambda whole, part: _contains(whole, part),
    "fromjson": lambda text: json.loads(as_text(text)[:MAX_TEXT], parse_int=str, parse_float=str),
    "tojson": lambda value: json.dumps(value)[:MAX_TEXT],
    "join": lambda items, between=",": _join(items, as_text(between)),
    "case": lambda *values: _case(values),
    "format": lambda text, *values: _format(as_text(text), values),
}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_LITERALS = {"true": True, "false": False, "null": None}


@dataclass(frozen=True)
class Unknown:
    """A value that only a running workflow has. It spoils an expression only if the result depends on it."""

    name: str


class UnknownError(Exception):
    """An expression needs what Cujo does not have. `name` is its first such part, as in `secrets.TOKEN`."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


@dataclass(frozen=True)
class Filled:
    """Names with their values, and those whose value is unknown, with what it would take."""

    values: Mapping[str, str] = field(default_factory=dict)
    unknown: Mapping[str, str] = field(default_factory=dict)

    @property
    def for_context(self) -> dict[str, str | Unknown]:
        return {**self.values, **{name: Unknown(needed) for name, needed in self.unknown.items()}}


def fill(text: str, context: Context, room: int = MAX_TEXT) -> str:
    """Return the text with each expression's value in its place. Raises `UnknownError` if one has none."""

    def refuse(name: str) -> None:
        raise UnknownError(name)

    return fill_what_is_known(text, context, refuse, room)


def fill_what_is_known(text: str, context: Context, on_unknown: Callable[[str], None], room: int = MAX_TEXT) -> str:
    """Return the text with each expression's value in its place, or nothing if `on_unknown` had to be told of it."""

    def value(match: re.Match[str]) -> str:
        nonlocal room
        try:
            known = as_text(_Reader(match[1], context).read())
        except UnknownError as error:
            on_unknown(error.name)
            return ""
        room -= len(known)
        if room < 0:
            on_unknown(_TOO_LONG)
            return ""
        return known

    return _EXPRESSION.sub(value, text)


def filled(written: Mapping[str, str], context: Context) -> Filled:
    """Work out the values of a mapping such as `env` or `with`."""
    values, unknown, room = {}, {}, MAX_TEXT
    for name, value in written.items():
        try:
            values[name] = fill(value, context, room).replace("\0", "")
            room -= max(len(values[name]) - len(value), 0)
        except UnknownError as error:
            unknown[name] = error.name
    return Filled(values, unknown)


def with_placeholders(text: str) -> str:
    """Return the text for a reader: `${{ matrix.os }}` becomes `<os>`, and an expression that is no plain name `…`."""

    def placeholder(match: re.Match[str]) -> str:
        named = _PLAIN_NAME.fullmatch(match[1].strip())
        return f"<{named[1]}>" if named else "…"

    return _EXPRESSION.sub(placeholder, text)


def value_of(text: str, context: Context) -> object:
    """Return the value of a text that is one expression, which may be a list or a mapping. Raises `UnknownError`."""
    whole = _EXPRESSION.fullmatch(text.strip())
    return _Reader(whole[1], context).read() if whole else fill(text, context)


def holds(condition: str, context: Context, on_unknown: Callable[[str], None] = lambda _name: None) -> bool:
    """Return whether an `if` holds. One that cannot be told does, so that a path filter or a switch hides nothing."""
    try:
        expression = _EXPRESSION.sub(lambda match: f"({match[1]})", condition.strip())
        return not expression or _is_true(_Reader(expression, context).read())
    except UnknownError as error:
        on_unknown(error.name)
        return True


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        return " ".join(each for each in value if isinstance(each, str))
    return value if isinstance(value, str) else ""


def _is_true(value: object) -> bool:
    """YAML is read as text, so a matrix's `false` and `0` arrive as words."""
    return bool(value) and value not in ("false", "0")


def _is_equal(left: object, right: object) -> bool:
    if left is False or right is False:
        return not _is_true(left) and not _is_true(right)
    return as_text(left).lower() == as_text(right).lower()


def _compare(left: object, sign: str, right: object) -> bool:
    if sign not in _ORDERS:
        return _is_equal(left, right) == (sign == "==")
    try:
        return bool(_ORDERS[sign](float(as_text(left) or 0), float(as_text(right) or 0)))
    except ValueError:
        return False


def _contains(whole: object, part: object) -> bool:
    if isinstance(whole, list):
        return any(_is_equal(each, part) for each in whole[:_MAX_NAMES])
    return as_text(part).lower() in as_text(whole).lower()


def _format(text: str, values: tuple[object, ...]) -> str:
    if text.count("{") * max((len(as_text(each)) for each in values), default=0) > MAX_TEXT:
        raise UnknownError(_TOO_LONG)
    places = {"{{": "{", "}}": "}"} | {f"{{{number}}}": as_text(value) for number, value in enumerate(values)}
    return re.sub(r"\{\{|\}\}|\{\d\}", lambda match: places.get(match[0], ""), text)


def _join(items: object, between: str) -> str:
    if not isinstance(items, list):
        return as_text(items)
    return between[:_MAX_NAMES].join(map(as_text, items[:_MAX_NAMES]))


def _case(values: tuple[object, ...]) -> object:
    """Return the value after the first condition that holds, or else the last value."""
    *pairs, otherwise = values
    return next((value for test, value in zip(pairs[::2], pairs[1::2], strict=True) if _is_true(test)), otherwise)


def _unknown_among(*values: object) -> Unknown | None:
    return next((each for each in values if isinstance(each, Unknown)), None)


def _field(value: object, name: str) -> object:
    if callable(value):
        return value(name)
    if isinstance(value, list) and name.isdecimal():
        return next(iter(value[int(name[:9]) :]), "")
    if not isinstance(value, Mapping):
        return _unknown_among(value)
    if name in value:
        return value[name]
    return next((each for key, each in islice(value.items(), _MAX_NAMES) if key.lower() == name.lower()), None)


class _Reader:
    def __init__(self, expression: str, context: Context) -> None:
        self._expression = expression.strip()
        self._tokens = _TOKEN.findall(expression)[::-1]
        self._context = context
        self._depth = 0

    def read(self) -> object:
        if len(self._tokens) > MAX_TOKENS:
            raise UnknownError(self._expression)
        value = self._either()
        if self._tokens:
            raise UnknownError(self._expression)
        if isinstance(value, Unknown):
            raise UnknownError(value.name)
        return value

    def _take(self, *tokens: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in tokens else ""

    def _next(self) -> str:
        if not self._tokens:
            raise UnknownError(self._expression)
        return str(self._tokens.pop())

    def _either(self) -> object:
        """In `vars.REGION || 'eu'` the second is what the author chose for when the first is missing."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UnknownError(self._expression)
        value = self._both()
        while self._take("||"):
            other = self._both()
            if not _is_true(value) or (_unknown_among(value) and _is_true(other)):
                value = other
        self._depth -= 1
        return value

    def _both(self) -> object:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            if _is_true(value) and not (_unknown_among(value) and _is_true(other)):
                value = other
        return value

    def _comparison(self) -> object:
        value = self._operand()
        if sign := self._take("==", "!=", *_ORDERS):
            other = self._operand()
            return _unknown_among(value, other) or _compare(value, sign, other)
        return value

    def _operand(self) -> object:
        token = self._next()
        if token == "!":
            value = self._operand()
            return _unknown_among(value) or not _is_true(value)
        if token == "(":
            value = self._either()
            self._take(")")
            return value
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token[0].isdigit():
            return f"{token}.{self._next()}" if self._take(".") else token
        if token in _LITERALS:
            return _LITERALS[token]
        return self._call(token) if self._take("(") else self._look_up(token)

    def _call(self, name: str) -> object:
        arguments = []
        while not self._take(")"):
            arguments.append(self._either())
            self._take(",")
        try:
            return _unknown_among(*arguments) or _FUNCTIONS[name.lower()](*arguments)
        except (KeyError, TypeError, ValueError, RecursionError):
            return Unknown(f"{name}()")

    def _look_up(self, first: str) -> object:
        names = [first]
        while opener := self._take(".", "["):
            names.append(self._next() if opener == "." else as_text(self._either()))
            if opener == "[":
                self._take("]")
        value: object = self._context
        for name in names:
            value = _field(value, name)
        if value is None and not (first in _COMPLETE and first in self._context):
            value = Unknown(".".join(names))
        return value
