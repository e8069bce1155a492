"""A command in a comment, as its handler sees it."""

from dataclasses import dataclass
from datetime import datetime

from cujo_service.authority.principal import Principal
from cujo_service.authority.rights import WRITERS
from cujo_service.errors import CujoError
from cujo_service.github.payloads import User
from cujo_service.github.remote import Remote, Role


@dataclass(frozen=True)
class CommentCommand:
    """A handler returns its answer in Markdown, or refuses by raising `CujoError` with plain text.

    It runs again after a crash, so it must do nothing twice for one `comment_id`.
    """

    remote: Remote
    number: int  # of the pull request or issue
    on_pull: bool
    comment_id: int
    created_at: datetime
    user: User
    role: Role  # read when the command was picked up
    argument: str  # the rest of the line; after `/cujo ask`, all that follows

    @property
    def repository(self) -> str:
        return self.remote.installed.name

    @property
    def principal(self) -> Principal:
        return Principal.github(self.user.login, self.user.id)

    @property
    def cause(self) -> str:
        return f"comment {self.comment_id}"

    def require_write(self) -> None:
        if self.role not in WRITERS:
            raise CujoError("This needs write access to the repository.")
