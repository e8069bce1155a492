"""What every job is given."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from threading import Event
from typing import TYPE_CHECKING, Self

from cujo_service.authority import leases
from cujo_service.github.app import App, Installed
from cujo_service.github.mirrors import Mirrors
from cujo_service.github.remote import Remote
from cujo_service.scan.model.policy import HostException
from cujo_service.service.inbox import Inbox
from cujo_service.service.queue import Queue
from cujo_service.settings import Settings
from cujo_service.store.database import Database
from cujo_service.store.runs import Run

if TYPE_CHECKING:
    from cujo_service.review.model.reviewer import Reviewer
    from cujo_service.scan.scanner import Scanner


class Service:
    """GitHub and the sandbox are set up on first use, since some commands need neither."""

    def __init__(self, settings: Settings, stack: ExitStack) -> None:
        self._stack = stack
        self.settings = settings
        self.db = stack.enter_context(closing(Database.open(settings)))
        self.queue = stack.enter_context(closing(Queue(self.db)))
        self.inbox = Inbox(self.db, self.queue)
        self.mirrors = Mirrors(settings)
        self.stopping = Event()  # set when the process has been asked to end

    @classmethod
    @contextmanager
    def open(cls, settings: Settings) -> Iterator[Self]:
        with ExitStack() as stack:
            yield cls(settings, stack)

    @cached_property
    def github(self) -> App:
        return App(self.settings.github)

    @cached_property
    def scanner(self) -> "Scanner":
        from cujo_service.scan.scanner import Scanner

        # Strangers' code gets bubblewrap only by the operator's choice.
        settings = self.settings.model_copy(update={"sandbox": self.settings.sandbox or "docker"})
        return self._stack.enter_context(Scanner.open(settings))

    @cached_property
    def reviewer(self) -> "Reviewer":
        from cujo_service.review.model.reviewer import Reviewer

        return Reviewer(self.settings.model, self.db)

    def run(self, run_id: str) -> Run:
        """The row as it is now, without its result."""
        with self.db.read() as session:
            return session.get_one(Run, run_id)

    def remote(self, run: Run) -> Remote:
        assert run.installation_id is not None, "a local run has no repository on GitHub"
        return Remote(self.github, Installed(run.repository, run.repository_id, run.installation_id))

    def leased_hosts(self, run: Run, policy_digest: str) -> tuple[HostException, ...]:
        """Each granter's role is read from GitHub now."""
        remote = self.remote(run)
        return leases.exceptions(
            self.db, run.repository_id or 0, policy_digest, lambda granter: remote.role(granter.name, granter.id)
        )
