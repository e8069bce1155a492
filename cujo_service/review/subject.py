"""The one run that a reviewer is bound to. No tool takes a run, a repository or a commit as an argument."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from cujo_service.review.diff import Diff
from cujo_service.scan.model.policy import HostException
from cujo_service.scan.model.result import ScanResult
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.store.runs import Run


@dataclass(frozen=True)
class UnderReview:
    request: ScanRequest
    result: ScanResult
    repository: str  # as in `Run.repository`; it names the playbook
    claim: str = ""  # the pull request's title and description

    @classmethod
    def of(
        cls,
        run: Run,
        result: ScanResult,
        code: Repository,
        exceptions: tuple[HostException, ...] = (),
        description: str = "",
    ) -> Self:
        request = ScanRequest(
            code, run.id, result.base, result.head, run.policy_sha, exceptions=exceptions, registry_logins=run.trusted
        )
        return cls(request, result, run.repository, f"{run.title}\n\n{description}")

    @cached_property
    def diff(self) -> Diff:
        return Diff(self.request.repository, self.result.base, self.result.head)
