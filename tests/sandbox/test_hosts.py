"""Hosts that differ from this one."""

import hashlib
import json
import os

import pytest

from cujo_sandbox.box import SandboxError
from cujo_sandbox.diagnosis import check_kernel
from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox


def use_context(folder, monkeypatch, address):
    meta = folder / "contexts/meta" / hashlib.sha256(b"mine").hexdigest()
    meta.mkdir(parents=True)
    endpoints = {"docker": {"Host": address, "SkipTLSVerify": False}}
    (meta / "meta.json").write_text(json.dumps({"Name": "mine", "Metadata": {}, "Endpoints": endpoints}))
    (folder / "config.json").write_text('{"currentContext": "mine"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(folder))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.delenv("DOCKER_CONTEXT", raising=False)


def test_the_engine_of_the_current_context_is_chosen(docker_sandbox, tmp_path, monkeypatch):
    use_context(tmp_path, monkeypatch, os.environ["DOCKER_HOST"])
    with Sandbox.open(None, Options()) as sandbox:
        assert sandbox.kind == "docker"


def test_a_context_on_another_machine_is_refused(tmp_path, monkeypatch):
    use_context(tmp_path, monkeypatch, "tcp://engine.invalid:2375")
    with pytest.raises(SandboxError, match="must be local"), Sandbox.open("docker", Options()):
        pass


def test_a_folder_that_is_no_cgroup_is_refused(tmp_path):
    with pytest.raises(SandboxError, match="CUJO_BOX_CGROUP"), Sandbox.open("bubblewrap", Options(cgroup=tmp_path)):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("description", "named"),
    [
        ("4.4.0\n[    0.000000] Starting gVisor...\n", ["gVisor"]),
        ("6.8.0-40-generic runsc", ["gVisor"]),
        ("4.4.0-19041-Microsoft", ["WSL"]),
        ("6.6.87.2-microsoft-standard-WSL2", ["WSL2."]),
        ("6.8.0-1021-azure\ndmesg: Operation not permitted\n", []),
    ],
)
def test_the_doctor_names_a_kernel_that_can_stop_a_sensor(description, named):
    assert [check.detail.split()[0] for check in check_kernel(description)] == named
