"""Has a run reviewed: by the model if there is one, and else by the rules."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from cujo_service.errors import CancelledError
from cujo_service.review.poster import Poster
from cujo_service.review.rule_based import review_by_rules
from cujo_service.review.subject import UnderReview
from cujo_service.scan.model.result import ScanResult
from cujo_service.service.context import Service
from cujo_service.service.jobs.checkout import checkout
from cujo_service.service.jobs.private_code import with_private_code
from cujo_service.service.queue import LaterError
from cujo_service.store.runs import Run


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


@contextmanager
def subject_of(service: Service, run: Run, result: ScanResult) -> Iterator[UnderReview]:
    """For a run on GitHub. Its probes may reach the hosts that are leased, as its scan could."""
    description = service.remote(run).pull(run.pull_number).body if run.pull_number else None
    exceptions = service.leased_hosts(run, result.policy_digest)
    with checkout(service, run) as repository:
        subject = UnderReview.of(run, result, repository, exceptions, description or "")
        yield replace(subject, request=with_private_code(service, run, subject.request))
