"""The model's review of a scan on the command line, where nothing is posted."""

import shlex
from collections.abc import Iterator
from textwrap import indent

from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.report.summary import place
from cujo_service.review.commentary import TRIED, Commentary
from cujo_service.review.model.prompt import operator_instructions
from cujo_service.review.model.reviewer import Reviewer
from cujo_service.review.poster import Review
from cujo_service.review.subject import UnderReview
from cujo_service.scan.scanner import Scanner
from cujo_service.settings.model import ModelSettings
from cujo_service.store.database import Database
from cujo_service.text import one_line, plural, visible


def check_set_up(settings: ModelSettings) -> None:
    """Call this before the scan, so that nobody waits for it in vain."""
    if not settings.api_key:
        raise CujoError("--review needs a model. Set CUJO_MODEL_API_KEY or ANTHROPIC_API_KEY.")
    operator_instructions(settings)


def review_locally(settings: ModelSettings, db: Database, scanner: Scanner, subject: UnderReview) -> str:
    """Plain text that is safe to print. The rules' findings are left to the scan's own report."""
    outcome = Reviewer(settings, db).review(subject, scanner, _Nowhere(), lambda: False)
    if not outcome.commentary:
        return f"No review from the model: {outcome.shortfall}."
    heading = f"From the model, {settings.name} ({plural(outcome.tokens, 'token')}). It can be wrong."
    said = redact(visible("\n\n".join(_paragraphs(outcome.commentary)))) or "It has nothing to add."
    text = f"{heading}\n{indent(said, '│ ', lambda _: True)}"
    if waiting := outcome.commentary.waiting_edits:
        command = shlex.join(["cujo", "playbook", "show", visible(subject.repository)])
        text += f"\nPlaybook edits that wait for you: {waiting}. See `{command}`."
    return text


class _Nowhere:
    def post(self, review: Review) -> None:
        """The terminal has shown the findings already."""


def _paragraphs(commentary: Commentary) -> Iterator[str]:
    if commentary.summary.strip():
        yield commentary.summary.strip()
    for finding in commentary.findings:
        where = f" at {place(finding.path, finding.line)}" if finding.path else ""
        heading = one_line(f"{finding.severity}: {finding.title}{where} [{', '.join(finding.evidence)}]", 600)
        yield f"{heading}\n{indent(finding.explanation.strip(), '  ')}"
    yield from (indent(account, "  ") for account in commentary.cited.values())
    if commentary.fix:
        yield f"Fix: {one_line(commentary.fix.reason)}\n{TRIED}"
        for item in commentary.fix.suggestions:
            span = f"lines {item.first} to {item.last}" if item.first < item.last else f"line {item.first}"
            yield "\n".join([f"In {item.path}, replace {span} with:", *(f"  {line}" for line in item.lines)])
