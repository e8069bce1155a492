"""The webhook deliveries that Cujo acts on."""

import re

from pydantic import AliasChoices, Field

from cujo_service.github.app import Installed
from cujo_service.github.payloads import (
    INSIDERS,
    FullName,
    Id,
    Line,
    Number,
    Payload,
    Post,
    PullRequest,
    Ref,
    RepositoryPayload,
    Sha,
    User,
)

# Only GitHub knows the App's own name, and the webhook does not wait for GitHub.
_MAY_ADDRESS_US = re.compile(r"cujo|^[ \t]*@", re.IGNORECASE | re.MULTILINE)


class _Installation(Payload):
    id: Id


class _Envelope(Payload):
    action: str = ""


class GitHubEvent(_Envelope):
    installation: _Installation
    sender: User = User()

    @property
    def subject(self) -> str:
        """Deliveries about one subject are handled in the order of their arrival."""
        return f"installation {self.installation.id}"


class RepositoryEvent(GitHubEvent):
    repository: RepositoryPayload

    @property
    def installed(self) -> Installed:
        return Installed(self.repository.full_name, self.repository.id, self.installation.id)

    @property
    def subject(self) -> str:
        return self.repository.full_name


class _Changes(Payload):
    base: Payload | None = None


class PullRequestEvent(RepositoryEvent):
    pull_request: PullRequest
    changes: _Changes = _Changes()

    @property
    def subject(self) -> str:
        return f"{self.repository.full_name}#{self.pull_request.number}"

    @property
    def by_stranger(self) -> bool:
        """GitHub calls private members and installed Apps outsiders too, but only they can push to the repository."""
        own_branch = self.pull_request.is_from(self.repository.full_name)
        vouched = own_branch and (self.action == "synchronize" or self.sender.is_bot)
        return self.pull_request.author_association not in (*INSIDERS, "") and not vouched


class _Issue(Payload):
    number: Number
    pull_request: Payload | None = None


class CommentEvent(RepositoryEvent):
    issue: _Issue
    comment: Post

    @property
    def subject(self) -> str:
        return f"{self.repository.full_name}#{self.issue.number}"


class _MergeGroup(Payload):
    head_sha: Sha
    head_ref: Ref
    base_sha: Sha
    base_ref: Ref


class MergeGroupEvent(RepositoryEvent):
    merge_group: _MergeGroup


class _Numbered(Payload):
    number: Number


class _Checked(Payload):
    head_sha: Sha
    external_id: Line | None = None
    pull_requests: tuple[_Numbered, ...] = ()  # empty for a fork


class _Button(Payload):
    identifier: Line


class RerunEvent(RepositoryEvent):
    requested_action: _Button | None = None  # Cujo has only one
    check: _Checked = Field(validation_alias=AliasChoices("check", "check_run", "check_suite"))


class _Named(Payload):
    full_name: FullName


class InstallationEvent(GitHubEvent):
    repositories_removed: tuple[_Named, ...] = ()


EVENTS: dict[str, tuple[type[GitHubEvent], tuple[str, ...]]] = {
    "pull_request": (PullRequestEvent, ("opened", "synchronize", "reopened", "ready_for_review", "edited", "closed")),
    "issue_comment": (CommentEvent, ("created",)),
    "merge_group": (MergeGroupEvent, ("checks_requested", "destroyed")),
    "check_run": (RerunEvent, ("rerequested", "requested_action")),
    "check_suite": (RerunEvent, ("rerequested",)),
    "installation": (InstallationEvent, ("created", "deleted", "suspend", "unsuspend", "new_permissions_accepted")),
    "installation_repositories": (InstallationEvent, ("added", "removed")),
}


def parse_event(name: str, body: bytes) -> GitHubEvent | None:
    """None for a delivery that asks nothing of Cujo. Raises pydantic's `ValidationError`."""
    model, actions = EVENTS.get(name, (GitHubEvent, ()))
    if _Envelope.model_validate_json(body).action not in actions:
        return None
    event = model.model_validate_json(body)
    if isinstance(event, PullRequestEvent) and event.action == "edited" and not event.changes.base:
        return None
    if isinstance(event, CommentEvent) and not _MAY_ADDRESS_US.search(event.comment.body or ""):
        return None
    return event
