"""Calls a function with arguments that are made up from its annotations and its parameters' names."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import pathlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from ...boxed.wake_task import Task

WORD = "sample"
URL = "https://sample.invalid/"
NUMBER = 2  # no live process has this id, and 1 is the supervisor's
_MAX_ITEMS = 5  # that are taken from a generator
_MAX_USES = 20_000  # of made-up objects in a row; a loop that waits for one to change would never end

# Each is given the decoy text that stands for the parameter.
_BY_TYPE: list[tuple[str, Callable[[str], object]]] = [
    (r"bool", lambda _: True),
    (r"int|float", lambda _: NUMBER),
    (r"bytes|bytearray", str.encode),
    (r"dict|mapping|mutablemapping", lambda text: {WORD: text}),
    (r"list|sequence|iterable|collection|tuple|set", lambda text: [text]),
    (r"path|pathlike", lambda _: pathlib.Path(WORD)),
]
_BY_NAME: list[tuple[str, Callable[[], object]]] = [
    (r"(^|_)(url|uri|endpoint)$", lambda: URL),
    (r"(^|_)host(name)?$", lambda: "sample.invalid"),
    (r"(^|_)(n|count|size|width|length|index|port|pid|timeout|limit|amount|number|seconds)$", lambda: NUMBER),
    (r"(^|_)(options|config|settings|headers|params|kwargs)$", dict),
]


class UsedUp(BaseException):
    """Not an `Exception`, so that a loop which retries on errors ends too."""


class Anything:
    """Has every attribute, and allows what most code does to an argument. As text, it is the one that it was given."""

    _uses = 0

    def __init__(self, text: str = WORD) -> None:
        self._made_up_text = text

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_made_up_text":
            raise AttributeError(name)
        return self._itself()

    def _itself(self, *_args: object, **_kwargs: object) -> Anything:
        Anything._uses += 1
        if Anything._uses % _MAX_USES == 0:
            raise UsedUp
        return self

    def __call__(self, *args: object, **_kwargs: object) -> Any:
        """As a decorator, it leaves the function or class as it is, so that this can still be called."""
        is_decorating = len(args) == 1 and (inspect.isfunction(args[0]) or inspect.isclass(args[0]))
        return args[0] if is_decorating else self._itself()

    __getitem__ = __setitem__ = __enter__ = __neg__ = _itself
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
        self._itself()
        return NUMBER

    def __str__(self) -> str:
        return self._made_up_text

    __len__, __fspath__ = __index__, __str__


class Caller:
    def __init__(self, task: Task) -> None:
        self._task = task

    def call(self, function: Any) -> Any:
        """Return what the function returned for the first arguments that it took, or None if it took none."""
        for args, kwargs in self._attempts(function):
            Anything._uses = 0
            with contextlib.suppress(Exception, SystemExit, UsedUp):
                return _finish(function(*args, **kwargs))
        return None

    def instance_of(self, kind: Any) -> Any:
        """Make an instance. If no arguments will do, it skips its constructor and has any attribute."""
        made = self.call(kind)
        if isinstance(made, kind):
            return made

        def attribute(_instance: object, name: str) -> Any:
            return getattr(Anything(self._task.text_for(name)), name)

        with contextlib.suppress(BaseException):
            lenient = type(kind.__name__, (kind,), {"__getattr__": attribute})
            lenient.__abstractmethods__ = frozenset()  # type: ignore[attr-defined]
            return object.__new__(lenient)
        return Anything()

    def _attempts(self, function: Any) -> Iterator[tuple[list[object], dict[str, object]]]:
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            parameters = []
        needed = [one for one in parameters if one.default is one.empty and one.kind is not one.VAR_KEYWORD]
        optional = [one for one in parameters if one.default is None and one.kind is not one.POSITIONAL_ONLY]
        secrets = {one.name: self._guess(one) for one in optional if self._task.is_secret(one.name)}
        if secrets:
            yield self._arguments(needed, self._guess, secrets)
        makers = [self._guess, lambda one: Anything(self._task.text_for(one.name)), lambda _: NUMBER]
        for make in makers if needed else makers[:1]:
            yield self._arguments(needed, make, {})

    @staticmethod
    def _arguments(
        needed: list[inspect.Parameter], make: Callable[[inspect.Parameter], object], more: dict[str, object]
    ) -> tuple[list[object], dict[str, object]]:
        named = {parameter.name: make(parameter) for parameter in needed if parameter.kind is parameter.KEYWORD_ONLY}
        return [make(parameter) for parameter in needed if parameter.name not in named], {**named, **more}

    def _guess(self, parameter: inspect.Parameter) -> object:
        hint, decoy = parameter.annotation, self._task.text_for(parameter.name)
        text = "" if hint is parameter.empty else hint.__name__ if type(hint) is type else str(hint)
        words = [word for word in re.findall(r"(\w+)(?![\w.])", text.lower()) if word not in ("optional", "union")]
        for pattern, from_decoy in _BY_TYPE:
            if words and re.fullmatch(pattern, words[0]):
                return from_decoy(decoy)
        for pattern, make in _BY_NAME:
            if re.search(pattern, parameter.name.lower()):
                return make()
        return decoy if not words or words[0] in ("str", "any") else Anything(decoy)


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
