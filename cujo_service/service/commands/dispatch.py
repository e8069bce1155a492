"""Commands in comments. Code matches them, never a model; each is logged, and each gets one answer."""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from cujo_service.authority import audit
from cujo_service.authority.principal import CUJO
from cujo_service.authority.rights import WRITERS
from cujo_service.errors import CujoError
from cujo_service.github.api import UnavailableError
from cujo_service.github.app import Installed
from cujo_service.github.comments import visible_lines
from cujo_service.github.events import CommentEvent
from cujo_service.github.payloads import User
from cujo_service.github.posts import Mark, comment_once, mark_of
from cujo_service.github.remote import Remote
from cujo_service.review.markdown import escape
from cujo_service.service.commands import overrides
from cujo_service.service.commands.comment import CommentCommand
from cujo_service.service.commands.playbook import playbook_command
from cujo_service.service.commands.rescan import rescan_command
from cujo_service.service.context import Service
from cujo_service.service.queue import Lane, job
from cujo_service.store.database import now

type Handler = Callable[[Service, CommentCommand], str]

COMMANDS: dict[str, Handler] = {
    "rescan": rescan_command,
    "accept": overrides.accept,
    "allow": overrides.allow,
    "grants": overrides.grants,
    "revoke": overrides.revoke,
    "playbook": playbook_command,
}
# GitHub lets the App post 500 times an hour, and an outsider must not use that up.
MAX_OUTSIDER_ANSWERS = 20

_COMMAND = re.compile(r"\s*/cujo(?:\s+(\S+)(.*))?\s*", re.IGNORECASE)
_ASK = r"/cujo[ \t]+ask"
_FORMER_NAME = "cujo"  # it is also someone's account, whom each such question notifies


def on_comment(service: Service, event: CommentEvent) -> None:
    if mark_of(service.github, event.comment):
        return
    lines = list(visible_lines(event.comment.body or ""))
    commands = [found for line in lines if (found := _COMMAND.fullmatch(line))]
    if len(commands) > 1:
        _execute(service, event, "several", "", _one_at_a_time)
    elif commands and (commands[0][1] or "").lower() != "ask":
        verb, argument = commands[0].groups("")
        _execute(service, event, verb.lower(), argument.strip(), COMMANDS.get(verb.lower(), _unknown))
    elif found := _question_in("\n".join(lines), service.github.slug):
        with service.db.begin() as session:
            service.queue.add(session, question(event.model_dump(mode="json"), found[1].strip()), event.subject)


def _question_in(text: str, slug: str) -> re.Match[str] | None:
    names = "|".join(re.escape(name) for name in (slug, _FORMER_NAME) if name)
    start = rf"{_ASK}(?!\S)|@(?:{names})(?:\[bot\])?[,:]?\s"
    return re.search(rf"^[ \t]*(?:{start})(.*)", text, re.IGNORECASE | re.MULTILINE | re.DOTALL)


@job("question", Lane.REVIEWS)
def question(service: Service, event: dict[str, Any], text: str) -> None:
    _execute(service, CommentEvent.model_validate(event), "ask", text, _ask)


def _ask(service: Service, command: CommentCommand) -> str:
    from cujo_service.service.commands.ask import answer  # the MCP SDK is large

    return answer(service, command)


def _unknown(_service: Service, _command: CommentCommand) -> str:
    raise CujoError(f"That is not a command. After `/cujo`, write one of: {', '.join(COMMANDS)}, ask.")


def _one_at_a_time(_service: Service, _command: CommentCommand) -> str:
    raise CujoError("Nothing was done. Write one command in a comment.")


def _execute(service: Service, event: CommentEvent, verb: str, argument: str, handler: Handler) -> None:
    user = event.comment.user or event.sender
    key = f"{_answers_to(user)}{event.comment.id}"
    if service.queue.has(key):
        return
    remote = Remote(service.github, event.installed)
    command = CommentCommand(
        remote=remote,
        number=event.issue.number,
        on_pull=event.issue.pull_request is not None,
        comment_id=event.comment.id,
        created_at=event.comment.created_at or now(),
        user=user,
        role=remote.role(user.login),
        argument=argument,
    )
    details = {"command": verb, "argument": argument, "role": command.role}
    try:
        action, answer = "command", handler(service, command)
    except UnavailableError:
        raise
    except CujoError as refusal:
        action, answer, details["reason"] = "refusal", escape(str(refusal), 1000), str(refusal)
    silent = command.role not in WRITERS and _answered_enough(service, user)
    with service.db.begin() as session:
        if not silent:
            order = reply(vars(remote.installed), command.number, command.on_pull, command.comment_id, answer)
            service.queue.add(session, order, event.subject, key=key)
        audit.append(session, action, command.principal, cause=command.cause, repository=command.repository, **details)


def _answers_to(user: User) -> str:
    return f"answer-{user.id}-"


def _answered_enough(service: Service, user: User) -> bool:
    return service.queue.count(_answers_to(user), now() - timedelta(hours=1)) >= MAX_OUTSIDER_ANSWERS


@job("reply", Lane.POSTS)
def reply(service: Service, installed: dict[str, Any], number: int, on_pull: bool, comment_id: int, body: str) -> None:
    remote = Remote(service.github, Installed(**installed))
    posted = comment_once(remote, number, body, Mark(f"answer-{comment_id}"), on_pull=on_pull)
    audit.append(
        service.db, "post", CUJO, cause=f"comment {comment_id}", repository=installed["name"], comment=posted.id
    )
