"""The tools that run code, always in fresh boxes. Nothing that they find enters the verdict."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from cujo_service.errors import CancelledError, CujoError
from cujo_service.review.commentary import Fix
from cujo_service.review.subject import UnderReview
from cujo_service.review.suggestions import Replacement, plan
from cujo_service.scan.scanner import Scanner
from cujo_service.text import one_line, plural

MAX_OUTPUT_CHARS = 600


class ProbePlan(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    expectation: str = Field(min_length=1, max_length=300, description="What you expect to see, and what that shows.")
    succeeds_on_base: bool
    succeeds_on_head: bool
    script: str = Field(min_length=1, max_length=2_000, pattern=r"^[^\x00]*$", description="For bash.")


class Experiments:
    def __init__(self, subject: UnderReview, scanner: Scanner, allowance: int, stop: Event) -> None:
        self._subject, self._scanner, self._left, self._stop = subject, scanner, allowance, stop
        self._busy = Lock()
        self.probes: dict[str, str] = {}  # the account of each, by its evidence id
        self.fix: Fix | None = None

    def run_probe(self, probes: Annotated[list[ProbePlan], Field(min_length=1, max_length=6)]) -> str:
        """Run short scripts on base and on head, at the root of the installed project, in fresh boxes.

        Say what you expect first; a script succeeds if it exits with 0. Every call pays for an install, so put all
        your probes in one. Each result has an id that you can cite as evidence.
        """
        with self._spending(len(probes)):
            scripts = [probe.script for probe in probes]
            outcomes = self._scanner.probe(self._subject.request, scripts, cancel=self._stop)
            accounts = []
            for probe, outcome in zip(probes, outcomes, strict=True):
                name = f"p{len(self.probes) + 1}"
                lines = []
                for side, ran, expected in (
                    ("base", outcome.base, probe.succeeds_on_base),
                    ("head", outcome.head, probe.succeeds_on_head),
                ):
                    ending = "timed out" if ran.timed_out else f"exit {ran.exit_code}"
                    agrees = ran.exit_code is not None and not ran.timed_out and (ran.exit_code == 0) == expected
                    lines.append(f"{name} on {side}: {ending}, {'as' if agrees else 'NOT as'} expected")
                    lines += filter(None, [ran.output.strip()[-MAX_OUTPUT_CHARS:]])
                self.probes[name] = "\n".join([f"{name} expects: {one_line(probe.expectation)}", probe.script, *lines])
                accounts += lines
            return "\n".join(accounts)

    def propose_fix(
        self,
        reason: Annotated[str, Field(min_length=1, max_length=300)],
        replacements: Annotated[list[Replacement], Field(min_length=1, max_length=5)],
    ) -> str:
        """Try a fix for the regressed tests: exact replacements, on lines that the diff shows at head.

        If in a fresh box those tests pass and nothing else breaks, the review offers it as a suggestion, in place of
        any earlier one. Nothing is pushed. A trial counts as one probe.
        """
        request, result = self._subject.request, self._subject.result
        if not result.tests.regressions:
            raise CujoError("No test regressed, so a fix cannot be shown to work. Describe it in the review instead.")
        suggestions, files = plan(replacements, request.repository.tree(result.head), self._subject.diff)
        with self._spending(1):
            trial = self._scanner.try_fix(request, files, result.tests.regressions, cancel=self._stop)
        if not trial.works:
            return f"The fix does not work, and will not be suggested: {trial.reason}"
        self.fix = Fix(reason, suggestions)
        return "The fix works. post_review will offer it as a suggestion."

    @contextmanager
    def _spending(self, probes: int) -> Iterator[None]:
        with self._busy:
            if probes > self._left:
                raise CujoError(f"The budget has {plural(self._left, 'probe')} left.")
            self._left -= probes
            try:
                yield
            except CancelledError:
                raise CujoError("The review was stopped.") from None
