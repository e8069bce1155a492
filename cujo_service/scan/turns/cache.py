"""Keeps the reports of turns whose every input is the same. Nothing that a box wrote is ever given to another box."""

import hashlib
import json
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ValidationError

_DAY = 86_400


class ReportCache:
    def __init__(self, folder: Path, days: int) -> None:
        self._folder, self._seconds = folder, days * _DAY

    def get[T: BaseModel](self, inputs: object, kind: type[T]) -> T | None:
        path = self._path(inputs)
        with suppress(OSError, ValidationError):
            if not self._is_stale(path):
                return kind.model_validate_json(path.read_bytes())
        return None

    def put(self, inputs: object, seen: BaseModel) -> None:
        self.put_all([(inputs, seen)])

    def put_all(self, entries: Iterable[tuple[object, BaseModel]]) -> None:
        """A full disk costs the next scan some time, and must not cost this one its verdict."""
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for inputs, seen in entries:
                with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=self._folder, delete=False) as file:
                    file.write(seen.model_dump_json())
                Path(file.name).replace(self._path(inputs))
            for path in filter(self._is_stale, self._folder.iterdir()):
                path.unlink()

    def _is_stale(self, path: Path) -> bool:
        return time.time() - path.stat().st_mtime >= self._seconds

    def _path(self, inputs: object) -> Path:
        return self._folder / f"{hashlib.sha256(json.dumps([_own_code(), inputs]).encode()).hexdigest()}.json"


@cache
def _own_code() -> str:
    """The commands that a turn runs come from this package, so it is an input too."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.parent.rglob("*")):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(path.read_bytes())
    return digest.hexdigest()
