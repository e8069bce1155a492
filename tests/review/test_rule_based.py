import pytest

from cujo_service.review.rule_based import review_by_rules
from tests.review.cases import BLOCKED, DECOY_READ, Outbox, subject_of


def posted(subject):
    outbox = Outbox()
    review_by_rules(subject.result, subject.request.repository, outbox)
    return outbox


@pytest.mark.parametrize(
    ("fields", "events"),
    [
        (BLOCKED, ["REQUEST_CHANGES"]),
        ({**BLOCKED, "mode": "advisory"}, ["COMMENT"]),
        ({**BLOCKED, "verdict": "inconclusive"}, ["COMMENT"]),
        ({**BLOCKED, "verdict": "warn"}, ["COMMENT"]),
        ({"findings": [DECOY_READ.model_validate({**dict(DECOY_READ), "severity": "info"})]}, []),
    ],
)
def test_only_an_enforced_block_requests_changes_and_a_clean_result_posts_nothing(parcel, fields, events):
    assert [review.event for review in posted(subject_of(parcel, **fields))] == events


def test_findings_on_a_line_share_a_comment_and_those_off_the_diff_stay_in_the_body(parcel):
    same_line = DECOY_READ.model_copy(update={"title": "Second story"})
    elsewhere = DECOY_READ.model_copy(update={"title": "Third story", "path": "README.md", "line": 1})
    subject = subject_of(parcel, verdict="block", findings=[DECOY_READ, same_line, elsewhere])
    [review] = posted(subject)
    [comment] = review.comments
    assert (review.commit, comment.path, comment.line) == (subject.result.head, "parcel.py", 2)
    assert "credentials" in comment.body
    assert "Second story" in comment.body
    assert "Third story · at `README.md:1`" in review.body


def test_the_posters_own_error_reaches_the_caller(blocked):
    class Down:
        def post(self, review):
            raise TimeoutError

    with pytest.raises(TimeoutError):
        review_by_rules(blocked.result, blocked.request.repository, Down())
