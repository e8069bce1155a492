"""Choosing a form, and leaving nothing behind."""

import os
import secrets
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import docker
import pytest

from cujo_sandbox.box import SandboxError
from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from tests.sandbox.helpers import eventually, processes_with, shell

OWNER = """
import sys
from pathlib import Path
from cujo_sandbox.sandbox import Options, Sandbox
from cujo_sandbox.steps import Code, Step
kind, home, pack, commit, marker = sys.argv[1:]
with Sandbox.open(kind, Options(home=Path(home))) as sandbox:
    print(sandbox.gateway.process.pid, flush=True)
    with sandbox.turn(Code(Path(pack), commit), run_id=marker) as turn:
        turn.run(Step("wait", f"exec sleep 600.{marker}", 600))
"""


def containers(kind, run_id):
    if kind != "docker":
        return []
    return docker.from_env().api.containers(all=True, filters={"label": f"cujo.run={run_id}"})


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes() != b""
    except OSError:
        return False


def working_folders(home):
    return [path for path in (home / "boxes").iterdir() if path.is_dir()]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_nothing_outlives_its_owner(sandbox, code, tmp_path, ending):
    marker = str(secrets.randbelow(10**15))
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{OWNER}"
    command = [sys.executable, "-c", script, sandbox.kind, tmp_path, code.pack, code.commit, marker]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as owner:
        try:
            gateway = int(owner.stdout.readline())
            eventually(lambda: processes_with(f"600.{marker}"))
        finally:
            owner.send_signal(ending)
    eventually(lambda: not (processes_with(marker) or containers(sandbox.kind, marker) or is_running(gateway)))
    if ending == signal.SIGKILL:
        assert working_folders(tmp_path)
        with Sandbox.open(sandbox.kind, Options(home=tmp_path)):
            pass
    assert working_folders(tmp_path) == []


def test_a_failure_in_the_caller_destroys_the_box(sandbox, code):
    marker = secrets.token_hex(8)
    first = ("python3", "-c", "import time; print({}, flush=True); time.sleep(600)", marker)
    with suppress(LookupError), sandbox.turn(code, run_id=marker, supervisor=first):
        assert processes_with(marker)
        raise LookupError
    assert processes_with(marker) + containers(sandbox.kind, marker) == []


def test_turns_leak_no_descriptor_here_or_in_the_gateway(bubblewrap, code):
    def count_after_a_turn():
        with bubblewrap.turn(code, run_id="leak") as turn:
            assert turn.run(shell("true")).ok
        return sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in ("self", bubblewrap.gateway.process.pid))

    first = count_after_a_turn()
    assert min(count_after_a_turn() for _ in range(3)) <= first


def test_a_sweep_removes_only_this_installations_dead_runs(docker_sandbox, code, tmp_path):
    with (
        Sandbox.open("docker", Options(home=tmp_path)) as ours,
        ours.turn(code, run_id="live") as live,
        ours.turn(code, run_id="dead") as dead,
        docker_sandbox.turn(code, run_id="dead") as foreign,
    ):
        ours.sweep(lambda run_id: run_id == "live")
        assert [turn.run(shell("true")).ok for turn in (live, dead, foreign)] == [True, False, True]


def test_docker_is_chosen_only_with_its_image(docker_sandbox):
    with Sandbox.open(None, Options()) as sandbox:
        assert sandbox.fingerprint == docker_sandbox.fingerprint
    with Sandbox.open(None, Options(image="cujo-absent")) as sandbox:
        assert sandbox.kind == "bubblewrap"
    with pytest.raises(SandboxError, match="cujo image build"), Sandbox.open("docker", Options(image="cujo-absent")):
        pass


def test_an_unknown_runtime_is_a_fault_that_names_it(docker_sandbox, code):
    with Sandbox.open("docker", Options(runtime="absent")) as sandbox, sandbox.turn(code, run_id="runtime") as turn:
        assert "absent" in turn.hello.faults[0]


def test_the_fingerprint_follows_the_registries(bubblewrap):
    with Sandbox.open("bubblewrap", Options(registry_hosts=("files.invalid",))) as other:
        assert other.registries == (*bubblewrap.registries, "files.invalid")
        assert other.fingerprint != bubblewrap.fingerprint
