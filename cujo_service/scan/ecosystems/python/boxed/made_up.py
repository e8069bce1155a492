"""Calls a function with arguments that are made up from its annotations and its parameters' names."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import pathlib
import re
from collections.abc import Callable, Iterator
from typing import Any

WORD = "sample"
URL = "https://sample.invalid/"
NUMBER = 2  # no live process has this id, and 1 is the supervisor's
_MAX_ITEMS = 5  # that are taken from a generator

_BY_TYPE: list[tuple[str, Callable[[], object]]] = [
    (r"bool", lambda: True),
    (r"int|float", lambda: NUMBER),
    (r"bytes|bytearray", WORD.encode),
    (r"dict|mapping|mutablemapping", lambda: {WORD: WORD}),
    (r"list|sequence|iterable|collection|tuple|set", lambda: [WORD]),
    (r"path|pathlike", lambda: pathlib.Path(WORD)),
]
_BY_NAME: list[tuple[str, Callable[[], object]]] = [
    (r"(^|_)(url|uri|endpoint)$", lambda: URL),
    (r"(^|_)host(name)?$", lambda: "sample.invalid"),
    (r"(^|_)(n|count|size|width|length|index|port|pid|timeout|limit|amount|number|seconds)$", lambda: NUMBER),
    (r"(^|_)(options|config|settings|headers|params|kwargs)$", dict),
]


class Anything:
    """Has every attribute, and allows what most code does to an argument."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def _itself(self, *_args: object, **_kwargs: object) -> Anything:
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = __neg__ = _itself
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __mod__ = __or__ = __and__ = _itself
    __lt__ = __le__ = __gt__ = __ge__ = __contains__ = _itself

    def __exit__(self, *_error: object) -> None:
        pass

    def __iter__(self) -> Iterator[Anything]:
        yield self

    def __await__(self) -> Iterator[None]:
        yield from ()
        return self  # type: ignore[return-value]

    def __mro_entries__(self, _bases: object) -> tuple[type, ...]:
        return ()

    def __index__(self) -> int:
        return NUMBER

    def __str__(self) -> str:
        return WORD

    __len__, __fspath__ = __index__, __str__


def _guess(parameter: inspect.Parameter) -> object:
    hint = parameter.annotation
    text = "" if hint is parameter.empty else hint.__name__ if type(hint) is type else str(hint)
    words = [word for word in re.findall(r"(\w+)(?![\w.])", text.lower()) if word not in ("optional", "union")]
    for pattern, make in _BY_TYPE:
        if words and re.fullmatch(pattern, words[0]):
            return make()
    for pattern, make in _BY_NAME:
        if re.search(pattern, parameter.name.lower()):
            return make()
    return WORD if not words or words[0] in ("str", "any") else Anything()


def _attempts(function: Any) -> Iterator[tuple[list[object], dict[str, object]]]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    needed = [each for each in parameters if each.default is each.empty and each.kind is not each.VAR_KEYWORD]
    makers: list[Callable[[inspect.Parameter], object]] = [_guess, lambda _: Anything(), lambda _: NUMBER]
    for make in makers if needed else makers[:1]:
        named = {each.name: make(each) for each in needed if each.kind is each.KEYWORD_ONLY}
        yield [make(each) for each in needed if each.name not in named], named


def call(function: Any) -> Any:
    """What it returned for the first arguments that it took; None if it took none."""
    for args, kwargs in _attempts(function):
        with contextlib.suppress(BaseException):
            return _finish(function(*args, **kwargs))
    return None


def instance_of(kind: Any) -> Any:
    """If no arguments will do, one that skips its constructor and has whatever attribute it is asked for."""
    made = call(kind)
    if isinstance(made, kind):
        return made
    with contextlib.suppress(BaseException):
        lenient = type(kind.__name__, (kind,), {"__getattr__": lambda _, name: getattr(Anything(), name)})
        lenient.__abstractmethods__ = frozenset()  # type: ignore[attr-defined]
        return object.__new__(lenient)
    return Anything()


def _finish(result: Any) -> Any:
    """Calling these only makes them."""
    if inspect.isgenerator(result):
        return list(itertools.islice(result, _MAX_ITEMS))
    if inspect.isasyncgen(result) or inspect.iscoroutine(result):
        import asyncio

        first = result.__anext__() if inspect.isasyncgen(result) else result
        return asyncio.new_event_loop().run_until_complete(first)
    if isinstance(result, contextlib.ContextDecorator):
        return result.__enter__()  # type: ignore[attr-defined]
    return result
