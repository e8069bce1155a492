"""The one run that a reviewer is bound to. No tool takes a run, a repository or a commit as an argument."""

from dataclasses import dataclass
from functools import cached_property

from cujo_service.review.diff import Diff
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.result import ScanResult


@dataclass(frozen=True)
class Subject:
    request: ScanRequest
    result: ScanResult
    repository: str  # as in `Run.repository`; it names the playbook
    claim: str = ""  # the pull request's title and description

    @cached_property
    def diff(self) -> Diff:
        return Diff(self.request.repository, self.result.base, self.result.head)
