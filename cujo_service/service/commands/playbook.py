"""`/cujo playbook`: a repository's maintainers govern what the model has noted about it."""

import re

from cujo_service.authority.rights import GRANTERS
from cujo_service.errors import CujoError
from cujo_service.review.markdown import block
from cujo_service.review.playbook import Playbook
from cujo_service.service.commands.comment import CommentCommand
from cujo_service.service.context import Service
from cujo_service.text import clip

MAX_SHOWN_CHARS = 60_000  # a comment takes 65,536
_NUMBER = re.compile(r"[0-9]{1,9}")


def playbook_command(service: Service, command: CommentCommand) -> str:
    if command.role not in GRANTERS:
        raise CujoError("The playbook needs admin or maintain rights.")
    playbook = Playbook(service.db, command.repository, command.principal, command.cause)
    match command.argument.lower().split():
        case [] | ["show"]:
            return block(clip(playbook.describe(), MAX_SHOWN_CHARS))
        case ["approve", edit] if _NUMBER.fullmatch(edit):
            return f"Edit {edit} is now version {playbook.approve(int(edit))}."
        case ["reject", edit] if _NUMBER.fullmatch(edit):
            playbook.reject(int(edit))
            return f"Edit {edit} is rejected."
        case ["rollback", version] if _NUMBER.fullmatch(version):
            return f"Version {playbook.rollback(int(version))} has the text of version {version}."
    raise CujoError("After `/cujo playbook`, write `show`, `approve EDIT`, `reject EDIT` or `rollback VERSION`.")
