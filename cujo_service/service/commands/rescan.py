"""`/cujo rescan`."""

from cujo_service.errors import CujoError
from cujo_service.review.markdown import code
from cujo_service.service.commands.comment import CommentCommand
from cujo_service.service.context import Service
from cujo_service.service.intake.new_runs import run_id_for
from cujo_service.service.intake.rescans import current_run, start


def rescan_command(service: Service, command: CommentCommand) -> str:
    command.require_write()
    branch = command.argument.strip("`") or None
    if not (branch or command.on_pull):
        raise CujoError("This is not a pull request, so name a branch: `/cujo rescan BRANCH`.")
    wanted = current_run(service, command.remote, None if branch else command.number, branch)
    run = start(service, wanted, run_id_for(command.cause), command.principal, command.cause)
    what = f"branch {code(branch)}" if branch else "this pull request"
    return f"Scanning {what} again at {code(run.head_sha[:12])}, as run {code(run.id)}."
