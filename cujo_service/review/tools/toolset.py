"""Puts together the tools that one principal may use on one run."""

from dataclasses import dataclass
from functools import cached_property, partial
from threading import Event
from typing import Annotated

from pydantic import Field

from cujo_service.authority import audit
from cujo_service.authority.principal import Principal
from cujo_service.review.playbook import MAX_SECTION_CHARS, Playbook
from cujo_service.review.poster import Poster
from cujo_service.review.subject import UnderReview
from cujo_service.review.tools.experiments import Experiments
from cujo_service.review.tools.posting import Posting
from cujo_service.review.tools.reading import Reading
from cujo_service.review.tools.server import Tool, ToolServer
from cujo_service.scan.scanner import Scanner
from cujo_service.settings.model import ModelSettings
from cujo_service.store.database import Database

Note = Annotated[str, Field(max_length=MAX_SECTION_CHARS)]


@dataclass(frozen=True)
class Desk:
    subject: UnderReview
    settings: ModelSettings
    db: Database
    principal: Principal
    cause: str

    @cached_property
    def playbook(self) -> Playbook:
        return Playbook(self.db, self.subject.repository, self.principal, self.cause)

    def read_only(self) -> ToolServer:
        return ToolServer(Reading(self.subject).tools, [], partial(self.record, "tool_call"))

    def read_write(self, scanner: Scanner, poster: Poster, stop: Event) -> tuple[ToolServer, Posting]:
        """Setting `stop` ends whatever runs in a box."""
        experiments = Experiments(self.subject, scanner, self.settings.max_probes, stop)
        posting = Posting(
            self.subject.result, self.subject.diff, poster, self.principal.name, experiments, self.playbook
        )
        writes: list[Tool] = [experiments.run_probe, experiments.propose_fix, self.propose_note, posting.post_review]
        return ToolServer(Reading(self.subject).tools, writes, partial(self.record, "tool_call")), posting

    def record(self, action: str, **details: object) -> None:
        run_id, repository = self.subject.result.run_id, self.subject.repository
        audit.append(self.db, action, self.principal, cause=self.cause, run_id=run_id, repository=repository, **details)

    def propose_note(self, section: Annotated[str, Field(max_length=100)], text: Note, replaces: Note = "") -> str:
        """Propose a lasting note on this repository for later reviews, in section review_notes or probe_hints.

        The text is appended, or takes the place of `replaces`, which must occur once. Everything else is locked.
        """
        apply = self.settings.unsafe_auto_approve_playbook
        edit = self.playbook.propose(self.subject.result.run_id, section, text, replaces, apply=apply)
        return f"Edit {edit.id} {'was applied' if apply else 'waits for approval'}."
