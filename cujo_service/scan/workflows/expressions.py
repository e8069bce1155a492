"""Fills in a workflow's `${{ }}`, as far as literals, the matrix and `env` decide them. No code is run."""

import json
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

MAX_TOKENS = 200
MAX_DEPTH = 20  # of brackets
MAX_TEXT = 32 * 2**10  # characters that are filled in
_MAX_NAMES = 200  # that are searched for one in another letter case

Context = Mapping[str, Any]

_EXPRESSION = re.compile(r"\$\{\{((?:[^'{}]|'[^']*')*+)\}\}")
_TOKEN = re.compile(r"'(?:[^']|'')*+'|[\w-]+|&&|\|\||[=!<>]=|\S")
# What these lack is known to be empty. What any other lacks is known only to a running workflow.
_COMPLETE = ("matrix", "env", "inputs", "vars")
_FUNCTIONS: dict[str, Callable[..., object]] = {
    "always": lambda: True,
    "success": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
    "startswith": lambda text, start: as_text(text).lower().startswith(as_text(start).lower()),
    "endswith": lambda text, end: as_text(text).lower().endswith(as_text(end).lower()),
    "contains": lambda whole, part: _contains(whole, part),
    "fromjson": lambda text: json.loads(as_text(text)[:MAX_TEXT], parse_int=str, parse_float=str),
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


def fill(text: str, context: Context, room: int = MAX_TEXT) -> str:
    def value(match: re.Match[str]) -> str:
        nonlocal room
        filled = as_text(_Reader(match[1], context, unknown_is_empty=False).read())
        room -= len(filled)
        if room < 0:
            raise UnknownError("a value past Cujo's limit")
        return filled

    return _EXPRESSION.sub(value, text)


def holds(condition: object, context: Context, unknown_is_empty: bool = True) -> bool:
    """For `if`. What earlier steps would have set is empty, as after a cache miss. One that cannot be told holds."""
    text = condition.strip() if isinstance(condition, str) else ""
    try:
        expression = _EXPRESSION.sub(lambda match: f"({match[1]})", text)
        return not text or _is_true(_Reader(expression, context, unknown_is_empty).read())
    except UnknownError:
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
        raise UnknownError("a value past Cujo's limit")
    places = {"{{": "{", "}}": "}"} | {f"{{{number}}}": as_text(value) for number, value in enumerate(values)}
    return re.sub(r"\{\{|\}\}|\{\d\}", lambda match: places.get(match[0], ""), text)


def _unknown_among(*values: object) -> Unknown | None:
    return next((each for each in values if isinstance(each, Unknown)), None)


def _field(value: object, name: str) -> object:
    if not isinstance(value, Mapping):
        return _unknown_among(value)
    if name in value:
        return value[name]
    return next((each for key, each in islice(value.items(), _MAX_NAMES) if key.lower() == name.lower()), None)


class _Reader:
    def __init__(self, expression: str, context: Context, unknown_is_empty: bool) -> None:
        self._expression = expression.strip()
        self._tokens = _TOKEN.findall(expression)[::-1]
        self._context = context
        self._unknown_is_empty = unknown_is_empty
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
        """In `secrets.PASSWORD || 'test'` the second is what a fork gets too."""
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
        return None if self._unknown_is_empty and _unknown_among(value) else value
