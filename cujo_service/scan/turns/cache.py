"""Keeps the reports of turns whose every input is the same. Nothing that a box wrote is ever given to another box."""

import hashlib
import json
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cujo_service.scan.rule_book import rule_book_digest

_DAY = 86_400
_DRAFT_SECONDS = 60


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
        """Keeps each report whole or not at all. A full disk costs the next scan time, and this one nothing."""
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for path in filter(self._is_stale, self._folder.iterdir()):
                path.unlink(missing_ok=True)
            for inputs, seen in entries:
                # Leaving the block removes the draft, unless it has been given its name.
                with tempfile.NamedTemporaryFile(dir=self._folder, delete_on_close=False) as draft:
                    Path(draft.name).write_text(seen.model_dump_json(), encoding="utf-8")
                    Path(draft.name).replace(self._path(inputs))

    def _is_stale(self, path: Path) -> bool:
        """Whether a report has expired, or a draft has outlasted the scan that was writing it."""
        try:
            return time.time() - path.stat().st_mtime >= (self._seconds if path.suffix == ".json" else _DRAFT_SECONDS)
        except FileNotFoundError:
            return False

    def _path(self, inputs: object) -> Path:
        # The commands that a turn runs come from Cujo's own code, so that is an input too.
        key = json.dumps([rule_book_digest(), inputs])
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
