"""The parts of GitHub's objects that Cujo uses. A field is required only where Cujo cannot work without it."""

from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints

from cujo_service.github.addresses import REPOSITORY_PATTERN
from cujo_service.redact import redact
from cujo_service.text import one_line

# These end up in API paths and git's arguments.
REF_PATTERN = r"[^\x00-\x20\x7f~^:?*\[\\]{1,500}"
FullName = Annotated[str, StringConstraints(pattern=f"^{REPOSITORY_PATTERN}$"), AfterValidator(str.lower)]
Sha = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]
Ref = Annotated[str, StringConstraints(pattern=f"^{REF_PATTERN}$")]
Id = Annotated[int, Field(ge=0, lt=2**63)]
Number = Annotated[int, Field(gt=0, lt=2**31)]
Line = Annotated[str, AfterValidator(lambda text: one_line(redact(text)))]

INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class Identified(Payload):
    id: Id
    html_url: Line = ""


class NamedPayload(Payload):
    """An App."""

    slug: str = ""


class User(Payload):
    login: Line = "ghost"
    id: Id = 0
    type: str = ""

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot"


class RepositoryPayload(Payload):
    full_name: FullName
    id: Id | None = None
    default_branch: Ref | None = None


class Fork(Payload):
    full_name: str = ""


class Side(Payload):
    sha: Sha
    ref: Line = ""
    repo: Fork | None = None  # None once a fork has been deleted


class BaseSide(Payload):
    ref: Ref
    sha: Sha | None = None


class PullRequest(Payload):
    number: Number
    head: Side
    base: BaseSide
    body: str | None = Field(default=None, exclude=True)  # read by the model, and never stored
    state: str = "open"
    title: Line = ""
    user: User | None = None
    author_association: str = ""
    updated_at: AwareDatetime | None = None

    def is_from(self, repository: str) -> bool:
        """Its branch is in that repository, and in no fork."""
        return self.head.repo is not None and self.head.repo.full_name.lower() == repository.lower()

    def is_trusted(self, repository: str) -> bool:
        """False for a stranger's fork, whoever asks for the scan."""
        return self.is_from(repository) or self.author_association in INSIDERS


class Post(Identified):
    """A review or a comment."""

    body: Annotated[str, AfterValidator(redact)] | None = None
    user: User | None = None
    state: str = ""
    created_at: AwareDatetime | None = None
