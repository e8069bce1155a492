"""What a model adds to a review. All of it is untrusted, and is shown as the model's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from cujo_service.report.summary import place
from cujo_service.review.markdown import block, code, escape, prose
from cujo_service.review.poster import InlineComment
from cujo_service.review.suggestions import Suggestion

MAX_SUMMARY_CHARS = 1_500
MAX_EXPLANATION_CHARS = 800
TRIED = "With it, in a fresh box, the regressed tests passed and nothing else broke."


class ModelFinding(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str = Field(min_length=1, max_length=200)
    severity: Literal["warn", "info"]
    explanation: str = Field(max_length=MAX_EXPLANATION_CHARS)
    evidence: list[Annotated[str, Field(max_length=20)]] = Field(
        min_length=1, max_length=5, description="Ids from list_findings or run_probe."
    )
    path: str = Field(default="", max_length=1_000)
    line: int = Field(default=0, ge=0, le=10**8, description="At head.")


@dataclass(frozen=True)
class Fix:
    """One that has been tried in a box, and worked."""

    reason: str
    suggestions: Sequence[Suggestion]


@dataclass(frozen=True)
class Commentary:
    author: str = ""
    summary: str = ""
    findings: Sequence[ModelFinding] = ()
    cited: Mapping[str, str] = field(default_factory=dict)  # the host's own account of each evidence id
    fix: Fix | None = None
    waiting_edits: int = 0  # of the playbook

    @property
    def warns(self) -> bool:
        return any(finding.severity == "warn" for finding in self.findings)

    def markdown(self) -> str:
        parts = [_quoted(prose(self.summary, MAX_SUMMARY_CHARS))] if self.summary.strip() else []
        parts += [_quoted(_finding(finding)) for finding in self.findings]
        if self.fix:
            places = ", ".join(code(place(item.path, item.first)) for item in self.fix.suggestions)
            parts.append(f"A fix is suggested at {places}. {TRIED}")
        if self.waiting_edits:
            parts.append(f"Playbook edits that wait for a maintainer: {self.waiting_edits}. See `/cujo playbook`.")
        if self.cited:
            rows = "\n\n".join(block(account) for account in self.cited.values())
            parts.append(f"<details><summary>The evidence that it cites</summary>\n\n{rows}\n\n</details>")
        heading = (
            f"#### From the model, {code(self.author, 60)}\n\nIt can be wrong, and it does not affect the verdict."
        )
        return "\n\n".join([heading, *parts]) if parts else ""

    def comments(self) -> Iterator[InlineComment]:
        for finding in self.findings:
            if finding.path and finding.line:
                yield InlineComment(finding.path, finding.line, _finding(finding))
        if self.fix:
            count = len(self.fix.suggestions)
            together = f" Apply all {count} suggestions together." if count > 1 else ""
            for item in self.fix.suggestions:
                body = f"**The model's fix:** {escape(self.fix.reason)}\n\n{item.markdown()}\n\n{TRIED}{together}"
                yield InlineComment(item.path, item.last, body, item.first if item.first < item.last else None)


def _finding(finding: ModelFinding) -> str:
    where = f" · at {code(place(finding.path, finding.line))}" if finding.path else ""
    cites = ", ".join(map(code, finding.evidence))
    heading = f"**The model's {'warning' if finding.severity == 'warn' else 'note'}:** {escape(finding.title)}"
    return f"{heading}{where} · evidence {cites}\n\n{prose(finding.explanation, MAX_EXPLANATION_CHARS)}".rstrip()


def _quoted(markdown: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in markdown.split("\n"))
