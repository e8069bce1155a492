"""Where secrets come from: a variable, a file, or the folder that `cujo setup` fills."""

import os
import tempfile
from collections.abc import Iterator, Mapping, MutableMapping
from pathlib import Path

from pydantic import BaseModel, SecretStr

from cujo_service.errors import CujoError
from cujo_service.redact import MIN_SECRET_LENGTH
from cujo_service.settings.keys import Location

MAX_FILE_BYTES = 2**20


def as_path(text: str) -> Path:
    """Unlike `Path.expanduser`, this leaves an unknown user's name for `open` to report."""
    return Path(os.path.expanduser(text))


def read_text(path: Path, named_by: str) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CujoError(f"Cannot read {named_by}: {error.strerror}. Correct the path or its permissions.") from None
    except ValueError:
        raise CujoError(f"Cannot read {named_by}: it is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_FILE_BYTES:
        raise CujoError(f"Cannot read {named_by}: it is larger than 1 MB. Is it the right file?")
    return text


def read_secret(path: Path, setting: str) -> SecretStr:
    # What stands for a path may be the secret itself, put there by mistake.
    shown = f"{path}, " if os.path.isdir(path.parent) and path.parent != Path() else ""
    named_by = f"{shown}the file that {setting} names"
    if not (text := read_text(path, named_by).strip()):
        raise CujoError(f"Cannot use {named_by}: it is empty. Put the secret in it.")
    return SecretStr(text)


def conventional(variable: str) -> SecretStr | None:
    """A secret in a variable that other tools read too."""
    return SecretStr(value) if (value := os.environ.get(variable, "").strip()) else None


def stored_path(home: Path, variable: str) -> Path:
    return home / "secrets" / variable


def store(home: Path, values: Mapping[str, str]) -> None:
    """Keep values, by the names of their variables, where only the owner can read them and every command finds them."""
    for variable, value in values.items():
        path = stored_path(home, variable)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            file.write(value)
        os.replace(file.name, path)


def find(value: object, location: Location = ()) -> Iterator[tuple[Location, SecretStr]]:
    """Every secret in some settings, at any depth."""
    if isinstance(value, SecretStr):
        yield location, value
    elif isinstance(value, BaseModel | dict):
        for key, item in dict(value).items():
            yield from find(item, (*location, key))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from find(item, (*location, index))


def withdraw(settings: BaseModel, environ: MutableMapping[str, str]) -> None:
    """Libraries start programs of their own, as `platform` does, and give them the whole environment."""
    values = [secret.get_secret_value() for _, secret in find(settings)]
    for name, text in list(environ.items()):
        # A short one can be part of another program's variable by chance.
        if any(value in text for value in values if name.startswith("CUJO_") or len(value) >= MIN_SECRET_LENGTH):
            del environ[name]
