"""A registry's trouble is judged by the gateway's record, whatever head prints."""

import pytest

from cujo_sandbox.reports import GatewayRow
from tests.scan.analysis.recorded import FAILING, judged, side, step

HOST = "registry.invalid"
TROUBLE = GatewayRow(
    host=HOST, port=443, allowed=True, cause="unreachable", reason="it stopped answering", request="GET /kit"
)


def judged_with_registry(**head):
    return judged(others={"registries": [HOST]}, **head)


@pytest.mark.parametrize(
    "head",
    [
        {"phase": "install", "installed": False, "gateway": [TROUBLE]},
        {"phase": "install", "installed": False, "then": [step(phase="install", gateway=[TROUBLE])]},
        {"phase": "install", "installed": False, "gateway": [TROUBLE.model_copy(update={"cause": "private"})]},
        {"tests": FAILING, "gateway": [TROUBLE]},
    ],
    ids=["in the install", "in another of its steps", "a private package", "in the test command"],
)
def test_it_is_inconclusive_and_names_the_registry(head):
    result = judged_with_registry(**head)
    assert result.verdict == "inconclusive"
    assert HOST in result.cause.text


def test_printing_the_same_words_changes_nothing():
    output = f"{HOST} is allowed, but it stopped answering: 403 Forbidden, operation timed out"
    assert judged_with_registry(phase="install", installed=False, output=output).verdict == "block"


def test_a_turn_that_met_it_is_not_fit_to_be_cached():
    assert (side("base").turn.sound, side("base", gateway=[TROUBLE]).turn.sound) == (True, False)
