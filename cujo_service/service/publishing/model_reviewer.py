"""The reviewer's place in the service: a run's review, and `@cujo` questions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cujo_service.errors import CancelledError, CujoError
from cujo_service.review.poster import Poster
from cujo_service.review.rule_based import review_by_rules
from cujo_service.review.subject import Subject
from cujo_service.scan.result import ScanResult
from cujo_service.service.commands.comment import Command
from cujo_service.service.context import Service
from cujo_service.service.jobs.checkout import checkout
from cujo_service.service.jobs.queue import LaterError
from cujo_service.store.runs import Run, last_finished


def review_run(service: Service, run: Run, result: ScanResult, poster: Poster, wanted: Callable[[], bool]) -> None:
    """The model is stopped as soon as the review is no longer `wanted`."""
    if not service.settings.model.api_key:
        with checkout(service, run) as repository:
            return review_by_rules(result, repository, poster)
    try:
        with subject_of(service, run, result) as subject:
            service.reviewer.review(subject, service.scanner, poster, lambda: service.stopping.is_set() or not wanted())
    except CancelledError:
        if wanted():
            raise LaterError("the worker is stopping") from None


def answer(service: Service, command: Command) -> str:
    command.require_write()
    if not command.argument:
        raise CujoError("Write the question after `@cujo`.")
    with service.db.read() as session:
        run = last_finished(session, command.repository, command.number)
        if not (run and (result := run.result)):
            raise CujoError("There is no finished scan here to ask about.")
    service.reviewer.admit_question(command.repository)
    with subject_of(service, run, result) as subject:
        return service.reviewer.answer(subject, command.argument, f"{command.cause} by {command.principal}")


@contextmanager
def subject_of(service: Service, run: Run, result: ScanResult) -> Iterator[Subject]:
    """For a run on GitHub. Its probes may reach the hosts that are leased, as its scan could."""
    description = service.remote(run).pull(run.pull_number).body if run.pull_number else None
    exceptions = service.leased_hosts(run, result.policy_digest)
    with checkout(service, run) as repository:
        yield Subject.of(run, result, repository, exceptions, description or "")
