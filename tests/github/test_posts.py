import pytest

from cujo_service.github.api import UnavailableError
from cujo_service.github.posts import Mark, own_reviews, review_once
from cujo_service.review.poster import InlineComment, Review
from tests.standins.github.repository import user

MARK = Mark("run1", "d1")


@pytest.fixture
def pull(repository):
    return repository.open_pull()


def post(remote, pull, *comments):
    return review_once(remote, pull.number, Review(pull.head, "REQUEST_CHANGES", "Blocked.", comments), MARK)


def test_comments_are_anchored_on_the_head_side(remote, pull):
    post(remote, pull, InlineComment("parcel.py", 2, "Here.", start_line=1))
    anchor = {"path": "parcel.py", "start_line": 1, "line": 2, "start_side": "RIGHT", "side": "RIGHT"}
    assert pull.reviews[0]["comments"] == [anchor | {"body": "Here."}]


def test_the_body_is_posted_alone_if_github_refuses_an_anchor(github, remote, pull):
    post(remote, pull, InlineComment("parcel.py", 99, "Outside the diff."))
    assert [request.status for request in github.seen("POST .*reviews")] == [422, 201]
    assert [review["comments"] for review in pull.reviews] == [[]]


def test_a_review_that_timed_out_is_found_again_on_any_page(github, remote_with, pull):
    github.page_size = 2
    pull.reviews += [{"id": number, "user": user("someone"), "body": None, "state": "APPROVED"} for number in range(5)]
    github.hang("POST .*reviews", after=True)
    with pytest.raises(UnavailableError, match="No answer"):
        post(remote_with(CUJO_GITHUB_TIMEOUT="2"), pull)
    assert post(remote_with(), pull).id == pull.reviews[-1]["id"]
    assert len(pull.reviews) == 6


def test_a_copied_or_quoted_mark_counts_for_nothing(github, remote, pull):
    copies = [(user(login), MARK.on("Mine.")) for login in ("author", github.slug, "github-actions[bot]")]
    copies += [(None, MARK.on("A deleted account's.")), (user(f"{github.slug}[bot]"), MARK.on("```") + "\n```")]
    pull.reviews += [{"id": 1, "user": author, "body": body, "state": "COMMENTED"} for author, body in copies]
    assert own_reviews(remote, pull.number) == []
    posted = post(remote, pull)
    assert own_reviews(remote, pull.number) == [(MARK, posted)]
