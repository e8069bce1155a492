"""What Cujo reads from one repository on GitHub, and writes to it. Each call uses the least permission that it can."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args
from urllib.parse import quote

from cujo_service.github.api import GitHubError, unless_missing
from cujo_service.github.app import App, Installed, Permission
from cujo_service.github.payloads import (
    Identified,
    NamedPayload,
    Payload,
    Post,
    PullRequest,
    RepositoryPayload,
    Sha,
    User,
)

Role = Literal["admin", "maintain", "write", "triage", "read", "none"]
_ROLES: tuple[Role, ...] = get_args(Role)
MAX_LISTED_COMMITS = 250  # GitHub's limit for a pull request


class _Access(Payload):
    permission: str = "none"
    role_name: str = ""
    user: User | None = None


class _Commit(Payload):
    sha: Sha


class _ListedCommit(Payload):
    """GitHub gives a user only for an address that belongs to an account."""

    author: User | None = None
    committer: User | None = None


class _Branch(Payload):
    commit: _Commit


class _Check(Identified):
    external_id: str | None = None
    app: NamedPayload | None = None


class _Checks(Payload):
    check_runs: tuple[_Check, ...] = ()


@dataclass(frozen=True)
class Remote:
    app: App
    installed: Installed

    def repository(self) -> RepositoryPayload:
        """Under its present name. GitHub redirects a former one, until another repository takes it."""
        if self.installed.id is None:
            return self._call("metadata:read", RepositoryPayload, "GET", "")
        found = self._find("metadata:read", RepositoryPayload, "")
        if found and found.id in (None, self.installed.id):
            return found
        with self.app.api(self.installed, "metadata:read") as api:
            return api.call(RepositoryPayload, "GET", f"/repositories/{self.installed.id}")

    def pull(self, number: int) -> PullRequest:
        if found := self._find("pull_requests:read", PullRequest, f"/pulls/{number}"):
            return found
        raise GitHubError(f"{self.installed.name} has no pull request {number}.", 404)

    def commit_author_ids(self, number: int) -> set[str] | None:
        """Returns the users who wrote or committed a pull request's commits, or None if GitHub may not list all."""
        with self.app.api(self.installed, "pull_requests:read") as api:
            pages = api.pages(list[_ListedCommit], f"/repos/{self.installed.name}/pulls/{number}/commits")
            commits = [commit for page in pages for commit in page]
        if len(commits) >= MAX_LISTED_COMMITS:
            return None
        return {str(user.id) for commit in commits for user in (commit.author, commit.committer) if user}

    def branch_head(self, branch: str) -> str:
        if found := self._find("contents:read", _Branch, f"/branches/{quote(branch, safe='')}"):
            return found.commit.sha
        raise GitHubError(f"{self.installed.name} has no branch named {branch}.", 404)

    def role(self, login: str, user_id: str = "") -> Role:
        """As it is now. A custom role counts as the one that it is built on. A login can pass to someone else."""
        access = self._find("metadata:read", _Access, f"/collaborators/{quote(login, safe='')}/permission") or _Access()
        if user_id and access.user and access.user.id and str(access.user.id) != user_id:
            return "none"
        return next((role for name in (access.role_name, access.permission) for role in _ROLES if role == name), "none")

    def find_check(self, commit: str, name: str, external_id: str) -> Identified | None:
        path = f"/commits/{commit}/check-runs"
        listed = self._find("checks:write", _Checks, path, check_name=name, filter="all", per_page="100") or _Checks()
        named = (check for check in listed.check_runs if check.external_id == external_id)
        return next((check for check in named if self.app.is_called(check.app.slug if check.app else "")), None)

    def create_check(self, fields: Mapping[str, object]) -> Identified:
        return self._call("checks:write", Identified, "POST", "/check-runs", fields)

    def update_check(self, check_id: int, fields: Mapping[str, object]) -> None:
        self._call("checks:write", Payload, "PATCH", f"/check-runs/{check_id}", fields)

    def reviews(self, number: int) -> list[Post]:
        return self._posts("pull_requests:write", f"/pulls/{number}/reviews")

    def create_review(self, number: int, fields: Mapping[str, object]) -> Post:
        return self._call("pull_requests:write", Post, "POST", f"/pulls/{number}/reviews", fields)

    def dismiss_review(self, number: int, review_id: int, message: str) -> None:
        path = f"/pulls/{number}/reviews/{review_id}/dismissals"
        self._call("pull_requests:write", Payload, "PUT", path, {"message": message})

    def comments(self, number: int, permission: Permission) -> list[Post]:
        return self._posts(permission, f"/issues/{number}/comments")

    def create_comment(self, number: int, permission: Permission, body: str) -> Post:
        return self._call(permission, Post, "POST", f"/issues/{number}/comments", {"body": body})

    def _call[T](self, need: Permission, reply: type[T], method: str, path: str, body: object = None) -> T:
        with self.app.api(self.installed, need) as api:
            return api.call(reply, method, f"/repos/{self.installed.name}{path}", body)

    def _find[T](self, need: Permission, reply: type[T], path: str, **query: str) -> T | None:
        with self.app.api(self.installed, need) as api, unless_missing():
            return api.call(reply, "GET", f"/repos/{self.installed.name}{path}", None, **query)
        return None

    def _posts(self, need: Permission, path: str) -> list[Post]:
        with self.app.api(self.installed, need) as api, unless_missing():
            return [post for page in api.pages(list[Post], f"/repos/{self.installed.name}{path}") for post in page]
        return []
