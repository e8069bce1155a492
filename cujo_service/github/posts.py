"""Posts a review or a comment at most once. A hidden mark lets a later try, or a later run, recognise it."""

import re
from dataclasses import asdict, dataclass

from cujo_service.github.api import GitHubError
from cujo_service.github.app import App, Permission
from cujo_service.github.payloads import Post
from cujo_service.github.remote import Remote
from cujo_service.review.poster import InlineComment, Review

_MARK = re.compile(r"<!-- cujo ([\w-]+)(?: (\w+))? -->")


@dataclass(frozen=True)
class Mark:
    key: str  # what the post is for: a run, or the comment that it answers
    digest: str = ""  # equal for reviews that say the same

    def on(self, body: str) -> str:
        return f"{body}\n\n<!-- cujo {f'{self.key} {self.digest}'.strip()} -->"


def mark_of(app: App, post: Post) -> Mark | None:
    """Anyone can copy a mark, and a box can print one. It counts only as the last line of a post by the App."""
    found = _MARK.fullmatch((post.body or "").rstrip().rpartition("\n")[2])
    if found and post.user and post.user.login.endswith("[bot]") and app.is_called(post.user.login[: -len("[bot]")]):
        return Mark(*found.groups(""))
    return None


def own_reviews(remote: Remote, number: int) -> list[tuple[Mark, Post]]:
    """The oldest first."""
    return [(mark, review) for review in remote.reviews(number) if (mark := mark_of(remote.app, review))]


def review_once(remote: Remote, number: int, review: Review, mark: Mark) -> Post:
    for found, earlier in own_reviews(remote, number):
        if found.key == mark.key:
            return earlier
    fields = {"commit_id": review.commit, "event": review.event, "body": mark.on(review.body)}
    try:
        return remote.create_review(number, {**fields, "comments": [_anchored(item) for item in review.comments]})
    except GitHubError as error:
        # GitHub's diff can differ from git's, and one anchor outside it fails the whole review.
        if error.status != 422 or not review.comments:
            raise
        return remote.create_review(number, fields)


def comment_once(remote: Remote, number: int, body: str, mark: Mark, *, on_pull: bool) -> Post:
    permission: Permission = "pull_requests:write" if on_pull else "issues:write"
    for earlier in remote.comments(number, permission):
        if mark_of(remote.app, earlier) == mark:
            return earlier
    return remote.create_comment(number, permission, mark.on(body))


def _anchored(comment: InlineComment) -> dict[str, object]:
    fields = {name: value for name, value in asdict(comment).items() if value is not None}
    return {**fields, "side": "RIGHT", **({"start_side": "RIGHT"} if comment.start_line else {})}
