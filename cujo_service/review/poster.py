"""A composed review, and whoever delivers it."""

from dataclasses import dataclass
from typing import Literal, Protocol

# There is no APPROVE: `pass` means only that nothing was observed.
Event = Literal["COMMENT", "REQUEST_CHANGES"]


@dataclass(frozen=True)
class InlineComment:
    """On the head side of the diff. A range lies in one hunk, and `start_line` is below `line`."""

    path: str
    line: int
    body: str
    start_line: int | None = None


@dataclass(frozen=True)
class Review:
    """The body names every finding, so it stands even if the comments are refused."""

    commit: str
    event: Event
    body: str
    comments: tuple[InlineComment, ...] = ()


class Poster(Protocol):
    """Bound to one run, so that a reviewer cannot choose where its words go."""

    def post(self, review: Review) -> None: ...
