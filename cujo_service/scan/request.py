"""What a caller asks of a scan, and what it hears while waiting."""

from dataclasses import dataclass
from pathlib import Path

from cujo_sandbox.steps import Code
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.model.policy import HostException, Policy
from cujo_service.scan.repository.code_host import CodeHost
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.submodules import Source, pack_with_submodules

STARTING = "starting a box"


@dataclass(frozen=True)
class ScanRequest:
    repository: Repository
    run_id: str
    base: str  # the commit to compare with: `Repository.baseline`
    head: str
    policy_commit: str  # where `.cujo.yml` is read from; never the pull request
    use_cache: bool = True
    exceptions: tuple[HostException, ...] = ()
    submodules: Source | None = None  # fetches those that are not checked out
    code_host: CodeHost | None = None  # fetches the actions and hooks that the change names
    registry_logins: bool = True  # whether its boxes may be served with the operator's logins
    account: str = ""  # who owns the repository on GitHub; packages' reports are shared only within one account
    by_stranger: bool = False  # it comes from a stranger's fork, so it leaves no report for any other scan
    branch: str = ""  # what people call head
    tried: str = ""  # the package that `cujo try` made this repository for; only its dependencies are examined
    trial_policy: Policy | None = None  # in place of that commit's, to try lines for `.cujo.yml`

    def code(self, commit: str, destination: Path) -> tuple[Code, tuple[Skipped, ...]]:
        """Pack a commit for a box. Each submodule that is left out has a record, whose `path` is its folder."""
        return pack_with_submodules(self.repository, commit, destination, self.submodules)


@dataclass(frozen=True)
class Progress:
    turn: str
    doing: str  # the name of the step that has just begun
    done: bool = False  # the turn is over

    @property
    def in_step(self) -> bool:
        return not self.done and self.doing != STARTING
