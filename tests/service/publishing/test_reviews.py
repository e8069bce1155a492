import re

import pytest

from cujo_service.authority import audit
from cujo_service.store.database import Database
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT
from tests.service.samples import DOCS_ONLY, conclusions, states

pytestmark = pytest.mark.sandbox

NEW_FAILING_TEST = {
    "tests/test_new.py": (
        "import unittest\n\n\nclass New(unittest.TestCase):\n    def test_fails(self):\n"
        "        self.fail('@octo/owners ![x](https://pixel.invalid/x.png)')\n"
    )
}


def test_a_block_is_said_once_and_dismissed_by_a_clean_push(served):
    pull = served.repository(BROKEN_ROUNDING).open_pull()
    served.settle()
    [check], [review] = pull.checks, pull.reviews
    assert (check["name"], check["conclusion"]) == ("Cujo", "failure")
    assert (review["state"], review["commit_id"]) == ("CHANGES_REQUESTED", pull.head)
    assert "test-regression" in review["body"]
    chain_hash = re.search(r"Audit log: `(\w{64})`", check["output"]["summary"])[1]
    audit.verify(Database.open(served.settings()), [chain_hash])

    pull.push(DOCS_ONLY)
    served.settle()
    assert (conclusions(pull.checks), states(pull)) == (["failure"], ["CHANGES_REQUESTED"])

    pull.push(NEW_FAILING_TEST)
    served.settle()
    assert states(pull) == ["CHANGES_REQUESTED"] * 2

    pull.push({"parcel.py": UNITTEST_PROJECT["parcel.py"], "tests/test_new.py": None})
    served.settle()
    assert (conclusions(pull.checks), states(pull)) == (["success"], ["DISMISSED"] * 2)

    pull.push(BROKEN_ROUNDING)
    served.settle()
    assert states(pull) == ["DISMISSED", "DISMISSED", "CHANGES_REQUESTED"]


def test_a_warning_is_a_comment_in_which_box_text_stays_text(served):
    pull = served.repository(NEW_FAILING_TEST).open_pull()
    served.settle()
    assert (conclusions(pull.checks), states(pull)) == (["neutral"], ["COMMENTED"])
    [comment] = pull.reviews[0]["comments"]
    assert comment["path"] == "tests/test_new.py"
    assert "@octo/owners" in pull.reviews[0]["body"]
    for text in (pull.reviews[0]["body"], comment["body"], pull.checks[0]["output"]["summary"]):
        assert not re.search(r"@octo|pixel", re.sub(r"(`+).*?\1", "", text, flags=re.DOTALL))


def test_nothing_is_posted_twice_when_an_answer_is_lost(served):
    repository = served.repository(BROKEN_ROUNDING)
    faults = [
        served.github.fail(f"{method} .*{repository.name}/.*{path}", 502, after=True)
        for method, path in (("POST", "check-runs"), ("PATCH", "check-runs"), ("POST", "reviews"))
    ]
    pull = repository.open_pull()
    served.settle()
    assert all(fault.reached.is_set() for fault in faults)
    assert (conclusions(pull.checks), states(pull)) == (["failure"], ["CHANGES_REQUESTED"])


def test_tokens_are_narrow_and_are_written_nowhere(served):
    served.concluded(served.repository(DOCS_ONLY).open_pull())
    served.settle()
    issued = {token: scope for token, scope in served.github.tokens.items() if token.startswith("ghs_")}
    assert {(len(repositories), len(permissions)) for repositories, permissions in issued.values()} == {(1, 1)}
    files = [path for path in served.home.rglob("*") if path.is_file()]
    written = b"".join(path.read_bytes() for path in [*files, served.processes[0].log_file])
    assert not [token for token in issued if token.encode() in written]
