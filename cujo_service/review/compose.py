"""Builds the review. The result alone decides its event and its findings; a model's words are only added."""

from collections.abc import Iterator

from cujo_service.errors import CujoError
from cujo_service.review.commentary import Commentary
from cujo_service.review.diff import Diff
from cujo_service.review.poster import Event, InlineComment, Review
from cujo_service.review.render import MAX_COMMENTARY_BYTES, inline_body, review_body
from cujo_service.scan.model.result import Finding, ScanResult

MAX_RULE_COMMENTS = 10


def compose(result: ScanResult, diff: Diff, commentary: Commentary) -> Review | None:
    """None if there is nothing to say: a clean pull request gets no comment."""
    if not (result.notable or commentary.warns):
        return None
    added = commentary.markdown()
    if len(added.encode()) > MAX_COMMENTARY_BYTES:
        raise CujoError("The review is too long. Say less, or cite less.")
    event: Event = "REQUEST_CHANGES" if result.conclusion == "failure" else "COMMENT"
    anchored = (
        item for item in commentary.comments() if diff.holds(item.path, item.start_line or item.line, item.line)
    )
    return Review(result.head, event, review_body(result, added), (*_rule_comments(result, diff), *anchored))


def _rule_comments(result: ScanResult, diff: Diff) -> Iterator[InlineComment]:
    by_line: dict[tuple[str, int], list[Finding]] = {}
    for finding in result.notable:
        if finding.path and finding.line:
            anchor = (finding.path, finding.line)
            if anchor in by_line or (len(by_line) < MAX_RULE_COMMENTS and diff.holds(*anchor, finding.line)):
                by_line.setdefault(anchor, []).append(finding)
    for (path, line), findings in by_line.items():
        yield InlineComment(path, line, inline_body(findings))
