"""One line of a run's results, as boxed/results.cjs writes it."""

from typing import Literal

from pydantic import BaseModel


class Row(BaseModel):
    kind: Literal["begin", "test", "unloadable", "end"]
    file: str | None = None
    titles: list[str] = []
    status: Literal["passed", "failed", "skipped"] = "failed"
    line: int | None = None
    message: str = ""
    stack: str = ""
