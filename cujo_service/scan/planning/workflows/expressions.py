"""Fills in a workflow's `${{ }}`, as far as literals, the matrix and `env` decide them. No code is run."""

import re
from collections.abc import Callable, Mapping
from typing import Any

MAX_TOKENS = 200
MAX_TEXT = 128 * 2**10  # characters, once filled in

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
    "contains": lambda text, part: as_text(part).lower() in as_text(text).lower(),
    "fromjson": lambda text: text,
    "format": lambda text, *values: _format(as_text(text), values),
}


class UnknownError(Exception):
    """An expression needs what Cujo does not have. `name` is its first such part, as in `secrets.TOKEN`."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


def fill(text: str, context: Context) -> str:
    room = MAX_TEXT

    def value(match: re.Match[str]) -> str:
        nonlocal room
        filled = as_text(_Reader(match[1], context, unknown_is_empty=False).read())
        room -= len(filled)
        if room < 0:
            raise UnknownError("a value past Cujo's limit")
        return filled

    return _EXPRESSION.sub(value, text)


def holds(condition: object, context: Context) -> bool:
    """For `if`. What earlier steps would have set is empty, as after a cache miss. One that cannot be read holds."""
    text = condition.strip() if isinstance(condition, str) else ""
    try:
        expression = _EXPRESSION.sub(lambda match: f"({match[1]})", text)
        return not text or _is_true(_Reader(expression, context, unknown_is_empty=True).read())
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


def _format(text: str, values: tuple[object, ...]) -> str:
    if len(text) * sum(len(as_text(each)) for each in values) > MAX_TEXT:
        raise UnknownError("a value past Cujo's limit")
    places = {f"{{{number}}}": as_text(value) for number, value in enumerate(values)}
    return re.sub(r"\{\d\}", lambda match: places.get(match[0], ""), text)


class _Reader:
    def __init__(self, expression: str, context: Context, unknown_is_empty: bool) -> None:
        self._expression = expression.strip()
        self._tokens = _TOKEN.findall(expression)[::-1]
        self._context = context
        self._unknown_is_empty = unknown_is_empty

    def read(self) -> object:
        if len(self._tokens) <= MAX_TOKENS:
            value = self._either()
            if not self._tokens:
                return value
        raise UnknownError(self._expression)

    def _take(self, *tokens: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in tokens else ""

    def _next(self) -> str:
        if not self._tokens:
            raise UnknownError(self._expression)
        return str(self._tokens.pop())

    def _either(self) -> object:
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = value if _is_true(value) else other
        return value

    def _both(self) -> object:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            value = other if _is_true(value) else value
        return value

    def _comparison(self) -> object:
        value = self._operand()
        if operator := self._take("==", "!="):
            return (as_text(value).lower() == as_text(self._operand()).lower()) == (operator == "==")
        return value

    def _operand(self) -> object:
        token = self._next()
        if token == "!":
            return not _is_true(self._operand())
        if token == "(":
            value = self._either()
            self._take(")")
            return value
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token[0].isdigit():
            return f"{token}.{self._next()}" if self._take(".") else token
        if token in ("true", "false", "null"):
            return "" if token == "null" else token
        return self._call(token) if self._take("(") else self._look_up(token)

    def _call(self, name: str) -> object:
        arguments = []
        while not self._take(")"):
            arguments.append(self._either())
            self._take(",")
        try:
            return _FUNCTIONS[name.lower()](*arguments)
        except (KeyError, TypeError):
            raise UnknownError(f"{name}()") from None

    def _look_up(self, first: str) -> object:
        names = [first]
        while opener := self._take(".", "["):
            names.append(self._next() if opener == "." else as_text(self._either()))
            if opener == "[":
                self._take("]")
        value: object = self._context
        for name in names:
            fields = {key.lower(): each for key, each in value.items()} if isinstance(value, Mapping) else {}
            value = fields.get(name.lower())
        is_known_empty = first in _COMPLETE and first in self._context
        if value is None and not is_known_empty and not self._unknown_is_empty:
            raise UnknownError(".".join(names))
        return value
