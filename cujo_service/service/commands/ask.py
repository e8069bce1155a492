"""`/cujo ask`: the model answers a question about the latest run."""

from cujo_service.errors import CujoError
from cujo_service.service.commands.comment import CommentCommand
from cujo_service.service.context import Service
from cujo_service.service.publishing.model_reviewer import subject_of
from cujo_service.store.runs import last_finished


def answer(service: Service, command: CommentCommand) -> str:
    command.require_write()
    if not command.argument:
        raise CujoError("Write the question after `/cujo ask`.")
    with service.db.read() as session:
        run = last_finished(session, command.repository, command.number)
        if not (run and (result := run.result)):
            raise CujoError("There is no finished scan here to ask about.")
    service.reviewer.admit_question(command.repository)
    with subject_of(service, run, result) as subject:
        return service.reviewer.answer(subject, command.argument, f"{command.cause} by {command.principal}")
