"""The operator's file. It is never looked for in the current folder, which may be the repository under review."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import SecretStr

from cujo_service.errors import CujoError
from cujo_service.settings.keys import Location, dotted
from cujo_service.settings.secrets import as_path, read_secret, read_text

NAME = "config.toml"
VERSION = 1
MAX_DEPTH = 8


@dataclass(frozen=True)
class OperatorFile:
    path: Path
    table: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def find(cls, home: Path, environ: Mapping[str, str]) -> Self:
        named = environ.get("CUJO_CONFIG")
        path = as_path(named).absolute() if named else home / NAME
        if not named and not os.path.lexists(path):
            return cls(path)
        try:
            table = tomllib.loads(read_text(path, f"{path}, the file that CUJO_CONFIG names" if named else str(path)))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise CujoError(f"{path} is not valid TOML: {error}.") from None
        version = table.pop("version", None)
        if version is None:
            raise CujoError(f"{path} has no version. Put `version = {VERSION}` at the top, above any table.")
        if type(version) is not int or version != VERSION:
            raise CujoError(f"{path} has version {version!r}, and this Cujo reads `version = {VERSION}`.")
        return cls(path, table)

    def get(self, location: Location) -> Any:
        """What is written there, or None."""
        value: Any = self.table
        try:
            for part in location:
                value = value[part]
        except (LookupError, TypeError):
            return None
        return value

    def beside(self, path: str) -> Path:
        return self.path.parent / as_path(path)

    def resolve(self, value: Any, environ: Mapping[str, str], location: Location = ()) -> Any:
        """A copy in which each `{ env = "NAME" }` and `{ file = "path" }` is the secret that it names."""
        if len(location) > MAX_DEPTH:
            raise CujoError(f"{dotted(location)} in {self.path} is nested deeper than any setting. Remove it.")
        match value:
            case {"env": str(variable), **others} if not others:
                if not environ.get(variable):
                    shown = variable if variable.isupper() else "a variable"  # it may be the secret itself
                    raise CujoError(f"{dotted(location)} in {self.path} names {shown}, which is not set.")
                return SecretStr(environ[variable])
            case {"file": str(path), **others} if not others:
                return read_secret(self.beside(path), f"{dotted(location)} in {self.path}")
            case dict():
                return {key: self.resolve(item, environ, (*location, key)) for key, item in value.items()}
            case list():
                return [self.resolve(item, environ, (*location, index)) for index, item in enumerate(value)]
        return value
