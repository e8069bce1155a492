"""The model's two jobs: to review a finished scan, and to answer a question about one."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from threading import Event

from cujo_service.authority.principal import Principal
from cujo_service.errors import CancelledError, CujoError
from cujo_service.review.commentary import Commentary
from cujo_service.review.markdown import code, prose
from cujo_service.review.model import prompt
from cujo_service.review.model.budget import Budget, GaveUpError
from cujo_service.review.poster import Poster
from cujo_service.review.rule_based import review_by_rules
from cujo_service.review.subject import UnderReview
from cujo_service.review.tools.server import ToolServer
from cujo_service.review.tools.toolset import Desk
from cujo_service.scan.scanner import Scanner
from cujo_service.settings.model import ModelSettings
from cujo_service.store.database import Database
from cujo_service.store.model_usage import admit_question

MAX_ANSWER_CHARS = 3_000
_DOC_SUFFIXES = {".md", ".markdown", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".webp"}
_DOC_NAMES = {"readme", "license", "licence", "notice", "authors", "changes", "changelog"}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    tokens: int = 0
    shortfall: str = ""  # why the model did not do the job; empty if it did
    words: str = ""  # its answer
    commentary: Commentary | None = None  # its review


class Reviewer:
    """Needs a key, except to refuse questions. Call it from a thread that has no event loop."""

    def __init__(self, settings: ModelSettings, db: Database) -> None:
        self._settings, self._db = settings, db
        self.name = settings.name
        self._instructions = prompt.operator_instructions(settings)
        if settings.unsafe_auto_approve_playbook:
            logger.warning("Playbook edits are applied with no approval, so a pull request can steer later reviews.")

    def review(self, subject: UnderReview, scanner: Scanner, poster: Poster, cancelled: Callable[[], bool]) -> Outcome:
        """Post one review: the model's if it delivers one, and else the rules'. Raises whatever the poster does."""
        if not subject.result.notable and _only_docs(subject):
            outcome = Outcome(shortfall="only documents changed")
        else:
            desk, stop = self._desk(subject, "review"), Event()
            server, posting = desk.read_write(scanner, poster, stop)
            outcome = self._converse(
                desk, server, prompt.REVIEW, stop=stop, cancelled=cancelled, finished=lambda: bool(posting.accepted)
            )
            posting.raise_failure()
            if posting.accepted:
                return Outcome(outcome.tokens, commentary=posting.accepted)
        if cancelled():
            raise CancelledError
        review_by_rules(subject.result, subject.request.repository, poster)
        return outcome

    def admit_question(self, repository: str) -> None:
        """Count a question against the hourly limit, before any work is done for it. Raises the refusal."""
        if not (self._settings.api_key and self._settings.questions_per_hour):
            raise CujoError("This Cujo does not answer questions: its operator has not turned that on.")
        with self._db.begin() as session:
            if not admit_question(session, repository, self._settings.questions_per_hour):
                raise CujoError("This repository has had all its questions for the hour. Ask again later.")

    def answer(self, subject: UnderReview, question: str, cause: str) -> str:
        """The reply to an admitted question, as Markdown."""
        desk = self._desk(subject, cause)
        outcome = self._converse(
            desk, desk.read_only(), prompt.ANSWER, stop=Event(), cancelled=lambda: False, question=question
        )
        if not (text := prose(outcome.words, MAX_ANSWER_CHARS)):
            return f"There is no answer: {outcome.shortfall or 'the model gave none'}."
        return (
            f"**From the model, {code(self.name, 60)}**, about run {code(subject.result.run_id)}. "
            f"It can be wrong, and it does not affect the verdict.\n\n{text}"
        )

    def _desk(self, subject: UnderReview, cause: str) -> Desk:
        return Desk(subject, self._settings, self._db, Principal.model(self.name), cause)

    def _converse(
        self,
        desk: Desk,
        server: ToolServer,
        task: str,
        *,
        stop: Event,
        cancelled: Callable[[], bool],
        finished: Callable[[], bool] | None = None,
        question: str = "",
    ) -> Outcome:
        # The SDK takes over a second to import, which nobody without a key should pay.
        from cujo_service.review.model.conversation import Conversation

        budget = Budget(self._settings, self._db, desk.subject.result.run_id)
        words = shortfall = ""
        try:
            conversation = Conversation(
                self._settings, budget, task + self._instructions, prompt.opening(desk, question)
            )
            words = conversation.run(server, stop, cancelled, finished)
        except GaveUpError as error:
            shortfall = str(error)
            logger.warning("The model did not finish: %s.", shortfall)
        except Exception:  # whatever goes wrong here, the rules' review must still be posted
            logger.exception("The conversation with the model failed.")
            shortfall = "the conversation failed"
        desk.record("model", tokens=budget.tokens, calls=budget.calls, shortfall=shortfall)
        return Outcome(budget.tokens, shortfall, words)


def _only_docs(subject: UnderReview) -> bool:
    changes = subject.diff.changes.values()
    paths = (PurePosixPath(name.lower()) for change in changes for name in (change.old, change.new) if name)
    return all(path.suffix in _DOC_SUFFIXES or path.name.removesuffix(".txt") in _DOC_NAMES for path in paths)
