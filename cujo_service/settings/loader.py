"""Gathers settings. A variable wins over the operator's file, and that over what `cujo setup` stored."""

import json
import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import SecretStr, ValidationError
from pydantic_core import ErrorDetails

from cujo_service.errors import CujoError
from cujo_service.settings import secrets
from cujo_service.settings.file import OperatorFile
from cujo_service.settings.keys import Key, Location, dotted, keys
from cujo_service.settings.section import Section

_BY_NAME = 'write { env = "VARIABLE" } or { file = "path" }'


def default_home() -> Path:
    return user_data_path("cujo")


class Loader[S: Section]:
    def __init__(self, model: type[S], environ: Mapping[str, str]) -> None:
        self._model = model
        self._keys = list(keys(model))
        # An empty variable counts as unset: that is how Compose and Actions pass on one that is missing.
        self._environ = {name: value for name, value in environ.items() if value.strip()}
        named_home = self._environ.get("CUJO_HOME")
        self._home = secrets.as_path(named_home).absolute() if named_home else default_home()
        self._file = OperatorFile.find(self._home, self._environ)
        if not named_home and isinstance(home := self._file.get(("home",)), str):
            self._home = self._file.beside(home)
        self._origins: dict[Location, str] = {}

    def load(self) -> S:
        self._warn_of_typos()
        values = self._file.resolve(self._file.table, self._environ)
        for key in self._keys:
            if (value := self._value(key)) is not None:
                _put(values, key.location, value)
        try:
            settings = self._model.model_validate(values)
        except ValidationError as error:
            raise CujoError("\n".join(map(self._explain, error.errors()))) from None
        for location, _ in secrets.find(settings):
            if isinstance(self._file.get(location), str):
                raise CujoError(
                    f"{dotted(location)} in {self._file.path} is a secret's value. Name it instead: {_BY_NAME}."
                )
        return settings

    def _value(self, key: Key) -> object:
        """What replaces the file's entry, if anything does."""
        by_file = f"{key.variable}_FILE"
        given = [name for name in self._variables(key) if name in self._environ]
        if len(given) > 1:
            raise CujoError(f"Both {key.variable} and {by_file} are set. Keep one.")
        if given:
            self._origins[key.location] = given[0]
            text = self._environ[given[0]]
            return secrets.read_secret(secrets.as_path(text), by_file) if by_file in given else _decode(key, text)
        if (written := self._file.get(key.location)) is not None:
            if isinstance(written, bool) and not key.holds(bool):  # pydantic would take it for 1 or 0
                raise CujoError(f"{key.name} in {self._file.path} takes a value, not true or false.")
            return self._file.beside(written) if key.holds(Path) and isinstance(written, str) else None
        if (stored := secrets.stored_path(self._home, key.variable)).is_file():
            self._origins[key.location] = str(stored)
            return _decode(key, secrets.read_text(stored, str(stored)).strip())
        return None

    @staticmethod
    def _variables(key: Key) -> tuple[str, ...]:
        return (key.variable, f"{key.variable}_FILE") if key.holds(SecretStr) else (key.variable,)

    def _warn_of_typos(self) -> None:
        """Kubernetes sets such variables for a service named `cujo`, so an unknown one is no error."""
        known = {"CUJO_CONFIG", *(name for key in self._keys for name in self._variables(key))}
        for name in self._environ.keys() - known:
            if name.startswith("CUJO_") and (hint := _did_you_mean(name, known, 0.9)):
                logging.getLogger(__name__).warning("%s is not a setting, and is ignored.%s", name, hint)

    def _explain(self, problem: ErrorDetails) -> str:
        """Names the key or variable, and never the value."""
        location = problem["loc"]
        origins = {at: name for at, name in self._origins.items() if location[: len(at)] == at[: len(location)]}
        where = dotted(location)
        if location in origins:
            where = origins[location]
        elif self._file.get(location) is not None or not origins:
            where += f" in {self._file.path}" if self._file.table else ""
        else:
            where += f" ({', '.join(origins.values())})"
        return f"{where}: {self._reason(problem)}"

    def _reason(self, problem: ErrorDetails) -> str:
        if problem["type"] == "extra_forbidden":
            names = {*self._model.model_fields, *(key.name for key in self._keys)}
            return f"there is no such setting.{_did_you_mean(dotted(problem['loc']), names, 0.75) or ' Remove it.'}"
        if problem["type"] == "model_type":
            return "this should be a table."
        if isinstance(problem["input"], SecretStr) and problem["type"] != "value_error":
            return "only a secret is named by variable or file. Write the value itself."
        if problem["type"] == "string_type" and isinstance(problem["input"], dict):
            return f"this should not be a table. If it is a secret: {_BY_NAME}."
        return problem["msg"].removeprefix("Value error, ").rstrip(".") + "."


def _decode(key: Key, text: str) -> object:
    if key.holds(Path):
        return secrets.as_path(text).absolute()
    if text.startswith(("[", "{")) and not key.holds(SecretStr):
        with suppress(ValueError):  # the model then says what it wanted
            return json.loads(text)
    return text


def _put(values: Any, location: Location, value: object) -> None:
    for part in location[:-1]:
        values = values.setdefault(part, {})
        if not isinstance(values, dict):  # the model reports it
            return
    values[location[-1]] = value


def _did_you_mean(name: str, known: Iterable[str], likeness: float) -> str:
    return "".join(f" Did you mean {match}?" for match in get_close_matches(name, known, 1, likeness))
