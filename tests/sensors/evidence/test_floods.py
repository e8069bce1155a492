from cujo_sandbox.options import Options
from cujo_sandbox.reports import MAX_ROWS
from cujo_sandbox.sandbox import Sandbox
from cujo_sensors.evidence.events import MAX_ACTORS, MAX_TARGETS, Actor, Events
from cujo_sensors.evidence.processes import Process
from cujo_sensors.evidence.stacks import Frame
from cujo_sensors.layout import CHECKOUT, HOME
from tests.sensors.steps import SENSITIVE, Box, ancestry, seen

FLOOD = """
    import os
    os.mkdir("/tmp/flood")
    for number in range(100_000):
        os.close(os.open(f"/tmp/flood/{number}", os.O_WRONLY | os.O_CREAT))
    for number in range(10_000):
        os.waitpid(os.posix_spawn("./nothing", ["nothing", str(number)], {}), 0)
    os.system("cat ~/.kube/config; echo x >> ~/.bashrc")
"""


def test_floods_fold_into_counts_and_bury_nothing(bubblewrap, code):
    with bubblewrap.turn(code, run_id="flood", sensitive=SENSITIVE) as turn:
        box = Box(turn)
        box.sh("echo 'int main(void) { return 0; }' | cc -static -o nothing -x c -")
        report = box.python(FLOOD, timeout=280)
        peak_kb = int(box.sh("grep VmHWM /proc/1/status").output.split()[1])
    assert len(report.model_dump_json()) < 2**20
    assert peak_kb < 150 * 1024
    assert [(row.path, row.count) for row in report.files if row.change == "created"] == [("/tmp/flood", 100_000)]
    assert sum(row.count for row in report.processes if row.program == f"{CHECKOUT}/nothing") == 10_000
    assert seen(report, "decoy", "write") == {(".kube/config", "cat", None), (".bashrc", "sh", None)}
    assert ancestry(report, report.events[-1]) == ["bash", "python3", "sh", "cat"]


def test_a_step_that_hits_a_cap_says_so_and_is_still_watched(sandbox, code):
    with (
        Sandbox.open(sandbox.kind, Options(disk_mb=16, processes=64)) as small,
        small.turn(code, run_id="caps", sensitive=SENSITIVE) as turn,
    ):
        box = Box(turn)
        assert box.sh("echo No space left on device; echo Cannot fork").exhausted == ()
        threads = "import threading, time\nwhile True: threading.Thread(target=time.sleep, args=[1]).start()"
        assert box.run(f"python3 -c '{threads}'").exhausted == ("processes",)
        full = box.run("head -c 20M /dev/zero > ~/big; cat ~/.kube/config")
        assert full.exhausted == ("disk",)
        assert seen(full, "decoy") == {(".kube/config", "cat", None)}


def reader(file, line=1):
    return Actor(Process(None, "/bin/python", ["python"], "/", ()), (Frame(file, line, "read"),))


def test_many_tests_doing_the_same_thing_share_rows_and_a_stranger_does_not():
    events = Events()
    for line in range(3000):
        events.add("decoy", "keys", reader("test_s3.py", line), "decoy")
    events.add("decoy", "keys", reader("thief.py"), "decoy")
    assert not events.cuts
    assert sum(row.seen["decoy"] for row in events.rows) == 3001
    assert events.rows[-1].actor.stack[0].file == "thief.py"


def test_a_flood_of_one_kind_or_target_pushes_out_no_other():
    events = Events()
    for number in range(3000):
        events.add("lookup", f"{number}.invalid", Actor(), "proxy")
        events.add("connect", "scanned.invalid", Actor(), "kernel", port=number)
        events.add("decoy", "keys", reader(f"{number}.py"), "decoy")
    events.add("connect", "new.invalid", Actor(), "kernel", port=1)
    events.add("decoy", "wallet", reader("thief.py"), "decoy")
    assert [row.target for row in events.rows[-2:]] == ["new.invalid", "wallet"]
    assert events.cuts["lookup events"] == 3000 - MAX_ACTORS - MAX_TARGETS
    assert any(row.target == "keys" and row.actor == Actor() for row in events.rows)
    assert len(events.rows) < MAX_ROWS


def test_a_flood_of_lesser_writes_does_not_hide_a_grave_one():
    events = Events()
    for target in (*(f"{CHECKOUT}/.git/hooks/{number}" for number in range(3000)), f"{HOME}/.ssh/authorized_keys"):
        events.add("write", target, reader("setup.py"), "kernel")
    assert [row.target for row in events.rows[MAX_ACTORS + MAX_TARGETS :]] == [f"{CHECKOUT}/.git", f"{HOME}/.ssh"]
