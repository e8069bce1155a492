"""What a precedent covers, on recorded reports."""

import pytest

from cujo_sandbox.reports import Event, Frame, GatewayRow, Process
from cujo_sensors.layout import CHECKOUT, HOME
from cujo_sensors.made_up import CALL_FILE
from cujo_service.scan.model.observations import ChangedPackage, DependenciesSeen, PrecedentSeen, TurnSeen
from cujo_service.scan.model.packages import Examined, Package
from tests.scan.analysis.recorded import ARMED, judged, step

NODE = Process(id=1, program="/usr/bin/node", argv=("node",), cwd=CHECKOUT)
LOADING = Frame(file=CALL_FILE, line=1, function="loading index.js, in a browser")


def turn(name, side, *steps):
    return TurnSeen(name=name, side=side, commit=side, hello=ARMED, steps=steps)


def on_import(kind, target, stack=(), **report):
    event = Event(kind=kind, target=target, process=1, stack=stack)
    return step(phase="import", packages=["kit"], processes=[NODE], events=[event], **report)


def in_a_page(target):
    event = Event(kind="page", target=target, detail=f"replaced {target}", process=1, stack=[LOADING])
    return step(phase="wake", packages=["kit"], processes=[NODE], events=[event]).model_copy(update={"sinkhole": True})


def verdict(now, long_ago, ecosystem="npm", is_published=True, **others):
    examined = Examined(Package("kit", "2"), modules=("kit_core",))
    update = ChangedPackage(examined=examined, previous="1", is_published=is_published)
    turns = DependenciesSeen(
        ecosystem=ecosystem, base=turn("old", "base"), head=turn("new", "head", now), changed=[update]
    )
    precedent = PrecedentSeen(
        ecosystem=ecosystem, package="kit", version="2", days=90, turn=turn("precedent", "base", long_ago)
    )
    return judged(others={"dependencies": [turns], "precedents": [precedent], **others}).verdict


def in_module(host):
    frame = Frame(file="/tmp/site-packages/kit_core/__init__.py", line=1, function="<module>")
    return on_import("connect", host, [frame])


def overwrite(path):
    return on_import("overwrite", f"{CHECKOUT}/{path}")


@pytest.mark.parametrize(
    ("ecosystem", "now", "alike", "unlike"),
    [
        ("pypi", in_module("a.invalid"), in_module("a.invalid"), in_module("b.invalid")),
        ("npm", in_a_page("fetch"), in_a_page("fetch"), in_a_page("wallet")),
        ("npm", overwrite("node_modules/near/a.js"), overwrite("node_modules/near/b.js"), overwrite("index.js")),
    ],
    ids=["unknown-egress", "page-tamper", "foreign-write"],
)
def test_only_the_same_act_of_a_published_package_is_a_habit(ecosystem, now, alike, unlike):
    assert verdict(now, alike, ecosystem) == "warn"
    assert verdict(now, unlike, ecosystem) == "block"
    assert verdict(now, alike, ecosystem, is_published=False) == "block"


DOWN = GatewayRow(
    host="registry.invalid", port=443, allowed=True, cause="unreachable", reason="it stalled", request="GET /kit"
)


@pytest.mark.parametrize(
    "long_ago",
    [
        step(phase="install", exit_code=1, gateway=[DOWN]),
        step(exit_code=None, faults=["the box died"]),
        step(exit_code=None, timed_out=True),
    ],
    ids=["the registry", "the box", "the time"],
)
def test_a_precedent_that_could_not_be_run_blocks_only_what_none_could_cover(long_ago):
    assert verdict(on_import("connect", "a.invalid"), long_ago) == "inconclusive"
    assert verdict(on_import("decoy", f"{HOME}/.bash_history"), long_ago) == "block"


def test_a_registry_that_is_down_when_asked_for_dates_blocks_only_what_no_precedent_could_cover():
    call, read = on_import("connect", "a.invalid"), on_import("decoy", f"{HOME}/.bash_history")
    assert verdict(call, step(), precedents=[], undated=["kit"]) == "inconclusive"
    assert verdict(call, step(), precedents=[], undated=["other"]) == "block"
    assert verdict(read, step(), precedents=[], undated=["kit"]) == "block"
