"""`post_review`: the one way in which a review is posted, by the rules or by a model."""

from collections.abc import Sequence
from threading import Lock
from typing import Annotated

from pydantic import Field

from cujo_service.errors import CujoError
from cujo_service.review.commentary import MAX_SUMMARY_CHARS, Commentary, ModelFinding
from cujo_service.review.compose import compose
from cujo_service.review.diff import Diff
from cujo_service.review.playbook import Playbook
from cujo_service.review.poster import Poster
from cujo_service.review.tools.experiments import Experiments
from cujo_service.review.tools.reading import account
from cujo_service.scan.model.result import ScanResult


class Posting:
    def __init__(
        self,
        result: ScanResult,
        diff: Diff,
        poster: Poster,
        author: str = "",
        experiments: Experiments | None = None,
        playbook: Playbook | None = None,
    ) -> None:
        self._result, self._diff, self._poster = result, diff, poster
        self._author, self._experiments, self._playbook = author, experiments, playbook
        self._once = Lock()
        self._failure: Exception | None = None
        self.accepted: Commentary | None = None  # from the one call that counted

    def post_review(
        self,
        summary: Annotated[str, Field(max_length=MAX_SUMMARY_CHARS)] = "",
        findings: Annotated[Sequence[ModelFinding], Field(max_length=5)] = (),
    ) -> str:
        """Post the review, once, and finish.

        The verdict, the rules' findings and any fix that worked are added for you: do not repeat them. Your own
        findings must cite evidence. On a clean pull request nothing is posted unless you have a warning.
        """
        fix = self._experiments.fix if self._experiments else None
        waiting = len(self._playbook.pending()) if self._playbook else 0
        commentary = Commentary(self._author, summary, findings, self._cited(findings), fix, waiting)
        with self._once:
            if self.accepted:
                raise CujoError("The review has been posted already.")
            review = compose(self._result, self._diff, commentary)
            self.accepted = commentary
            if review is None:
                return "There was nothing to post."
            try:
                self._poster.post(review)
            except Exception as error:
                self._failure = error
                raise
        return "Posted."

    def raise_failure(self) -> None:
        """MCP turns the poster's exception into text. The host needs it back, to know whether to try again."""
        with self._once:
            if self._failure:
                raise self._failure

    def _cited(self, findings: Sequence[ModelFinding]) -> dict[str, str]:
        wanted = [name for finding in findings for name in finding.evidence]
        known = {row.id: account(row) for row in self._result.evidence if row.id in wanted}
        known |= self._experiments.probes if self._experiments else {}
        if invented := [name for name in wanted if name not in known]:
            raise CujoError(f"This run has no evidence {', '.join(invented)}. Cite ids that a tool gave you.")
        return {name: known[name] for name in wanted}
