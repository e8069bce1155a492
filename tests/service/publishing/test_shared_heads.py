"""A stranger opens a pull request with the same commit as a member's."""

import pytest

from tests.repos import BROKEN_ROUNDING, git
from tests.service.samples import DOCS_ONLY, states

pytestmark = pytest.mark.sandbox


def required(repository, commit):
    """The conclusion that GitHub's branch rules go by."""
    return [check["conclusion"] for check in repository.checks_of(commit) if check["name"] == "Cujo"][-1]


def test_a_members_pull_request_decides_the_check_and_a_review_holds_the_strangers(served):
    repository = served.repository(BROKEN_ROUNDING)
    git(repository.path, "branch", "broken", "pr")
    commit = repository.commit("pr", DOCS_ONLY)
    earlier = repository.open_pull(by="early-stranger")
    served.settle()
    assert required(repository, commit) == "failure"

    members = repository.open_pull(base="broken")
    served.settle()
    assert required(repository, commit) == "success"

    harmless = repository.open_pull(base="broken", by="late-stranger")
    served.settle()
    # This one is past its author's limit, so it is never scanned, and has no findings to review.
    unscanned = repository.open_pull(base="main", by="late-stranger")
    served.settle()
    assert {check["name"]: check["conclusion"] for check in members.checks} == {
        "Cujo (pull request 1)": "failure",
        "Cujo": "success",
        "Cujo (pull request 3)": "success",
        "Cujo (pull request 4)": "action_required",
    }
    assert (states(earlier), states(members), states(unscanned)) == (["CHANGES_REQUESTED"], [], ["CHANGES_REQUESTED"])
    assert "CHANGES_REQUESTED" not in states(harmless)

    members.push({"README.md": "Moved on.\n"})
    served.settle()
    assert required(repository, commit) in ("failure", "action_required")
