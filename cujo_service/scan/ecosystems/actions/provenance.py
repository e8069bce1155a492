"""Asks an action's repository whether a commit is its own, and which releases it has.

GitHub serves the commits of every fork under the name of the repository that was forked, so a pin proves no origin.
"""

import re
from collections.abc import Iterator
from datetime import datetime

from cujo_service.scan.ecosystems.actions.revisions import Revision, moment
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.repository.git import git
from cujo_service.text import some_of

_TAGS, _BRANCHES = "refs/tags/", "refs/heads/"
# As people, Dependabot, Renovate, Ratchet and pre-commit write it.
_VERSION_COMMENT = re.compile(r"\s#\s*(?:tag=|frozen: |\S{1,200}@)?(v\d+(?:\.\d+)*|\d+(?:\.\d+)+)([-+][\w.-]+)?(?!\S)")
_VERSION_TAG = re.compile(r"v?\d+(\.\d+)*([-+].*)?")


def is_own(revision: Revision) -> bool:
    """Return whether a branch or tag of the repository holds the commit. Only one that is no tip needs the history."""
    return revision.commit in revision.hosted.refs.values() or bool(_holders(revision))


def doubts(revision: Revision, package: Package, line: str) -> Iterator[Notice]:
    """Yield a notice if the commit is a stranger to its repository, or the comment on its line names another."""
    short = revision.commit[:12]
    comment = _VERSION_COMMENT.search(line)
    if not is_own(revision):
        title = f"{package.name} is pinned to {short}, which is on no branch or tag of {revision.repository_name}"
        advice = "Anyone can make such a commit, in a fork. Pin the commit of a release."
    elif comment and not _is_version(revision, version := comment[1] + (comment[2] or "")):
        known_as = f", but {some_of(tags)}" if (tags := _tags(revision)) else ""
        title = f"The comment says {version}, and {short} is not that version of {package.name}{known_as}"
        advice = "Reviewers go by the comment. Pin the commit of that version, or correct the comment."
    else:
        return
    yield Notice(
        rule=Rule.SOURCE_CHANGED,
        subject=revision.commit,
        path=package.path or "",
        line=package.line,
        package=package.name,
        title=title,
        advice=advice,
    )


def releases(revision: Revision) -> tuple[dict[str, datetime], str]:
    """Return the date of each tag, and a tag of this commit if there is one.

    A commit that is on no branch cannot speak for itself: a thief moves tags to it, and gives it any date.
    """
    listing = "--format=%(refname:strip=2) %(creatordate:unix)"
    rows = git(revision.hosted.with_history().path, "for-each-ref", listing, _TAGS).decode(errors="replace")
    dates = {tag: moment(seconds) for tag, _, seconds in (row.partition(" ") for row in rows.splitlines())}
    own = _tags(revision)
    if any(holder.startswith(_BRANCHES) for holder in _holders(revision)):
        return dates, max(own, key=len, default="")
    return {tag: date for tag, date in dates.items() if tag not in own}, ""


def _is_version(revision: Revision, version: str) -> bool:
    """`v4` stands for any `v4.x.y`, and for an untagged commit that the tag `v4` has since left behind."""
    wanted, tags = version.removeprefix("v"), _tags(revision)
    # In a repository of several actions, a tag may begin with the name of one.
    if any(re.search(rf"(^|[/@_-])v?{re.escape(wanted)}(\.|$)", tag) for tag in tags):
        return True
    may_have_moved = wanted.count(".") < 2 and not any(map(_VERSION_TAG.fullmatch, tags))
    return may_have_moved and not {f"{_TAGS}{version}", f"{_BRANCHES}{version}"}.isdisjoint(_holders(revision))


def _tags(revision: Revision) -> list[str]:
    names = (name for name, commit in revision.hosted.refs.items() if commit == revision.commit)
    return [name.removeprefix(_TAGS) for name in names if name.startswith(_TAGS)]


def _holders(revision: Revision) -> list[str]:
    """Return the branches and tags whose history has the commit."""
    history = revision.hosted.with_history()
    if not history.find(revision.commit):
        return []
    options = (f"--contains={revision.commit}", "--format=%(refname)", _TAGS, _BRANCHES)
    return git(history.path, "for-each-ref", *options).decode(errors="replace").splitlines()
