"""Where secrets come from: a variable, a file, or the folder that Cujo keeps its own in."""

import os
import tempfile
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from pydantic import BaseModel, SecretStr

from cujo_service.errors import CujoError
from cujo_service.redact import MIN_SECRET_LENGTH, remember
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


def stored(home: Path, variable: str) -> str | None:
    """Returns the value that is kept under a variable's name, if there is one."""
    path = stored_path(home, variable)
    return read_text(path, str(path)).strip() if path.is_file() else None


def store(home: Path, values: Mapping[str, str]) -> None:
    """Keep values, by the names of their variables, where only the owner can read them and every command finds them.

    None replaces an earlier value until all are on the disk.
    """
    with ExitStack() as stack:
        drafts = {variable: stack.enter_context(_draft(home, value)) for variable, value in values.items()}
        for variable, draft in drafts.items():
            draft.replace(stored_path(home, variable))


def require_writable(home: Path) -> None:
    """Raises the error that `store` would, and changes nothing."""
    with _draft(home, "trial"):
        pass


def generate_once(home: Path, variable: str) -> SecretStr:
    """Returns the secret that is kept under a variable's name. The first process to ask makes it."""
    with _draft(home, token_hex(32)) as draft, suppress(FileExistsError):
        os.link(draft, stored_path(home, variable))
    secret = read_secret(stored_path(home, variable), variable)
    remember([secret.get_secret_value()])
    return secret


@contextmanager
def _draft(home: Path, value: str) -> Iterator[Path]:
    """Gives an owner-only file among the secrets that holds the value, and removes it unless it was moved."""
    try:
        (home / "secrets").mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=home / "secrets", delete_on_close=False) as file:
            file.write(value)
            file.flush()
            os.fsync(file.fileno())
            yield Path(file.name)
    except OSError as error:
        raise CujoError(f"Cannot write to {home}: {error.strerror}. Mend that, or set CUJO_HOME.") from error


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
