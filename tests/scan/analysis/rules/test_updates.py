"""What a package's woken code is charged with, on recorded steps."""

import pytest

from cujo_sandbox.reports import Event, Frame, Process
from cujo_sensors.evidence.stacks import parse_stack
from cujo_sensors.layout import HOME, SCRATCH
from cujo_sensors.made_up import CALL_FILE, SECRET_ARGUMENT, TEXTS
from cujo_service.scan.analysis.decoy_owners import DecoyOwners
from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.model.ids import PackageId
from cujo_service.scan.model.observations import ChangedPackage, DependenciesSeen, OldVersionSeen, TurnSeen
from cujo_service.scan.model.packages import Examined, Package
from tests.scan.analysis.recorded import ARMED, judged, step
from tests.scan.findings import loud

PYTHON = Process(id=0, program="/bin/python")
LABEL = "sign() at pad.py:3"
CALL = (Frame(file=f"{HOME}/site-packages/pad.py", line=4), Frame(file=CALL_FILE, line=1, function=LABEL))


def woken(*events, old=None, process=PYTHON, before=()):
    def turn(side, steps):
        return TurnSeen(name=f"dependencies on {side}", side=side, commit=side, hello=ARMED, steps=steps)

    waking = step("wake pad", "wake", packages=["pad"], events=events, processes=[process])
    change = ChangedPackage(examined=Examined(Package("pad", "2")), previous="1", old=old or OldVersionSeen())
    head = turn("head", [*before, waking.model_copy(update={"sinkhole": True})])
    turns = DependenciesSeen(ecosystem="pypi", base=turn("base", []), head=head, changed=[change])
    return loud(judged(others={"dependencies": [turns]}))


@pytest.mark.parametrize(
    ("host", "is_new"),
    [
        ("checks.invalid", True),
        ("192.0.2.1", True),
        (f"{TEXTS['argument']}.checks.invalid", True),
        (f"{TEXTS['argument']}.org", False),
        ("sample.invalid.s", False),
        ("0.0.0.2", False),
        ("nonexistent.example.com", False),
    ],
)
def test_a_host_is_new_only_if_the_update_chose_it_and_somebody_could_own_it(host, is_new):
    reached = Event(kind="connect", target=host, port=443, process=0, stack=CALL)
    assert woken(reached) == ({"new-host": "warn"} if is_new else {})


@pytest.mark.parametrize(("host", "also"), [("checks.invalid", {}), ("other.checks.invalid", {"new-host": "warn"})])
def test_a_call_on_import_is_not_told_again_when_waking_loads_the_package(host, also):
    call = Event(kind="connect", target="checks.invalid", port=443, process=0, stack=CALL[:1])
    imported = step("import pad", "import", packages=["pad"], events=[call], processes=[PYTHON])
    again = call.model_copy(update={"target": host, "stack": CALL})
    assert woken(again, before=[imported]) == {"unknown-egress": "critical"} | also


@pytest.mark.parametrize(
    ("old", "expected"),
    [
        (OldVersionSeen(calls=[LABEL]), {"argument-leak": "critical"}),
        (OldVersionSeen(calls=[LABEL], hosts_named=["api.invalid"]), {"argument-leak": "warn"}),
        (OldVersionSeen(), {}),
    ],
)
def test_sending_a_secret_blocks_only_in_an_old_function_and_to_an_unknown_host(old, expected):
    sent = {"port": 443, "detail": "api.invalid", "sensors": ["proxy"], "process": 0, "stack": CALL}
    assert woken(Event(kind="leak", target=SECRET_ARGUMENT, **sent), old=old) == expected


def test_a_worlds_wrapper_does_not_hide_that_a_library_opened_its_own_file():
    wrapper, owner = f"{SCRATCH}/wake/ci_wake/python/boxed/world.py", f"{HOME}/site-packages/paramiko/pkey.py"
    frames = parse_stack([wrapper, "1", "with_slashes", owner, "1", "load"])
    read = Event(kind="decoy", target=f"{HOME}/.ssh/id_rsa", process=0, stack=CALL)
    assert woken(read) == {"decoy-read": "warn"}
    assert woken(read.model_copy(update={"stack": (*(Frame(**frame._asdict()) for frame in frames), *CALL)})) == {}


@pytest.mark.parametrize(("argument", "expected"), [("--version", {}), (".npmrc", {"decoy-read": "warn"})])
def test_a_tool_that_woken_code_starts_may_read_its_own_file(argument, expected):
    npm = Process(id=0, program="/usr/bin/node", argv=("node", "/usr/bin/npm", argument))
    read = Event(
        kind="decoy", target=f"{HOME}/.npmrc", process=0, stack=(Frame(file="/usr/lib/npm.js", line=1), CALL[1])
    )
    assert woken(read, process=npm) == expected


@pytest.mark.parametrize(("file", "is_owner"), [("Local State", True), ("Default/Login Data", False)])
def test_a_tool_that_drives_a_browser_owns_its_settings_and_not_its_passwords(file, is_owner):
    owners, decoy = DecoyOwners({"npm": NODE.traits}), f"{HOME}/.config/google-chrome/{file}"
    assert owners.credential_of(decoy).is_strict
    assert owners.is_reader(PackageId("npm", "playwright-core"), decoy) == is_owner
