"""Whatever goes wrong in or around a box, a turn gives faults: it never raises, hangs or reports success."""

import threading

import pytest

from cujo_sandbox.gateway.client import GONE
from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from cujo_sandbox.steps import Code
from cujo_sensors.layout import GATEWAY_SOCKET
from tests.sandbox.helpers import connect, python, shell

# A first process that says hello, waits for a step and then misbehaves.
ROGUE = """
import json, os, sys, time
wire = sys.stdin.buffer
wire.read(json.loads(wire.readline())["pack_bytes"])
print({}, flush=True)
wire.readline()
"""


@pytest.fixture(scope="module")
def impatient(sandbox):
    with Sandbox.open(sandbox.kind, Options(report_seconds=0.5)) as opened:
        yield opened


@pytest.mark.parametrize(
    ("behaviour", "timeout", "fault"),
    [
        ("os.write(1, b'\\xff\\x00 garbage\\n'); time.sleep(600)", 600, "not a report"),
        ("for _ in range(200): sys.stdout.write('x' * 2**20)\ntime.sleep(600)", 600, "a line of over 64 MiB"),
        ("time.sleep(600)", 0.1, "did not report in time"),
        ("for _ in range(6000): os.write(1, b' '); time.sleep(0.1)", 0.1, "did not report in time"),
        ("os.write(1, b'{\"exit_code\": 0'); sys.exit('x' * 2**20 + 'farewell')", 600, "xfarewell"),
    ],
    ids=["garbage", "endless line", "silence", "trickle", "death"],
)
def test_a_rogue_box_gives_a_fault_for_this_step_and_the_next(impatient, code, behaviour, timeout, fault):
    with impatient.turn(code, run_id="rogue", supervisor=("python3", "-c", ROGUE + behaviour)) as turn:
        assert not any(health.armed for health in turn.hello.health)
        for report in turn.run(shell("true", timeout)), turn.run(shell("true")):
            assert not report.ok
            [said] = report.faults
            assert fault in said
            assert len(said) < 4096


def test_code_that_cannot_be_checked_out_is_a_fault(sandbox, code, tmp_path):
    (tmp_path / "pack").write_bytes(b"not a pack" * 500_000)
    with sandbox.turn(Code(tmp_path / "pack", code.commit), run_id="corrupt") as turn:
        assert "could not be checked out" in turn.hello.faults[0]
        assert turn.run(shell("true")).faults == turn.hello.faults


def test_cancelling_ends_a_running_step(sandbox, code):
    cancel = threading.Event()
    with sandbox.turn(code, run_id="cancelled", cancel=cancel) as turn:
        threading.Timer(0.2, cancel.set).start()
        assert turn.run(shell("sleep 600", 600)).faults == ("the turn was cancelled",)


def test_a_box_outlives_the_thread_that_started_it(sandbox, code):
    context, turns = sandbox.turn(code, run_id="handed-over"), []
    thread = threading.Thread(target=lambda: turns.append(context.__enter__()))
    thread.start()
    thread.join()
    try:
        assert turns[0].run(shell("sleep 0.2")).ok
    finally:
        context.__exit__(None, None, None)


def test_a_dead_gateway_is_a_fault_and_later_turns_get_a_new_one(impatient, code):
    ask = f"""
import socket
def ask():
    gateway = socket.socket(socket.AF_UNIX)
    gateway.connect({GATEWAY_SOCKET!r})
    gateway.sendall({connect("refused.invalid", 443)!r})
    return gateway.recv(12)
"""
    with impatient.turn(code, run_id="orphaned") as turn:
        threading.Timer(1, impatient.gateway.process.kill).start()
        report = turn.run(python(f"{ask}import time\nwhile True: ask(); time.sleep(0.05)"))
    assert (report.exit_code, report.faults) == (1, (GONE,))

    with impatient.turn(code, run_id="later") as turn:
        report = turn.run(python(f"{ask}ask()"))
    assert report.faults == ()
    assert [row.host for row in report.gateway] == ["refused.invalid"]
