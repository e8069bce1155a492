"""Builds the review. The result alone decides its event and its findings; a model's words are only added."""

from collections.abc import Iterator

from cujo_service.review.diff import Diff
from cujo_service.review.poster import Event, InlineComment, Review
from cujo_service.review.render import inline_body, review_body
from cujo_service.scan.result import Finding, ScanResult

MAX_RULE_COMMENTS = 10


def compose(result: ScanResult, diff: Diff) -> Review | None:
    """None if there is nothing to say: a clean pull request gets no comment."""
    if not result.notable:
        return None
    event: Event = "REQUEST_CHANGES" if result.conclusion == "failure" else "COMMENT"
    return Review(result.head, event, review_body(result), tuple(_rule_comments(result, diff)))


def _rule_comments(result: ScanResult, diff: Diff) -> Iterator[InlineComment]:
    by_line: dict[tuple[str, int], list[Finding]] = {}
    for finding in result.notable:
        if finding.path and finding.line:
            anchor = (finding.path, finding.line)
            if anchor in by_line or (len(by_line) < MAX_RULE_COMMENTS and diff.holds(*anchor, finding.line)):
                by_line.setdefault(anchor, []).append(finding)
    for (path, line), findings in by_line.items():
        yield InlineComment(path, line, inline_body(findings))
