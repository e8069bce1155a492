"""A registry's trouble is judged by the gateway's record, whatever head prints."""

import pytest

from cujo_sandbox.reports import Event, GatewayRow
from cujo_sensors.layout import HOME
from cujo_service.scan.model.observations import ChangedPackage, DependenciesSeen, TurnSeen
from cujo_service.scan.model.packages import Examined, Package
from tests.scan.analysis.recorded import ARMED, FAILING, judged, side, step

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


@pytest.mark.parametrize(
    ("on_base", "lacks_previous", "verdict"),
    [([TROUBLE], True, "inconclusive"), ([], True, "block"), ([TROUBLE], False, "block")],
    ids=["not served", "withdrawn", "served at another try"],
)
def test_an_update_is_not_blamed_if_the_registry_failed_to_serve_its_old_version(on_base, lacks_previous, verdict):
    read = Event(kind="decoy", target=f"{HOME}/.bash_history")
    steps = {
        "base": step(phase="install", gateway=on_base),
        "head": step(phase="import", packages=["kit"], events=[read]),
    }
    turns = {
        side: TurnSeen(name=f"x on {side}", side=side, commit=side, hello=ARMED, steps=[steps[side]]) for side in steps
    }
    update = ChangedPackage(examined=Examined(Package("kit", "2")), previous="1", lacks_previous=lacks_previous)
    dependencies = [DependenciesSeen(ecosystem="x", changed=[update], **turns)]
    assert judged(others={"registries": [HOST], "dependencies": dependencies}).verdict == verdict
