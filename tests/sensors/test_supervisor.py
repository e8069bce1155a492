import subprocess
import sys
from pathlib import Path

import cujo_sensors
from cujo_sandbox.reports import MAX_LOG, MAX_OUTPUT, SENSORS
from cujo_sandbox.steps import Step
from cujo_sensors.layout import CHECKOUT, HOME, SCRATCH, SENSORS_ROOT
from tests.sensors.steps import seen


def test_the_code_is_checked_out_as_a_clone_would_be_and_every_sensor_is_armed(box, code):
    assert {row.sensor for row in box.turn.hello.health if row.armed} == set(SENSORS)
    report = box.sh("""
        git rev-parse HEAD; git branch --show-current; git describe --abbrev=0; git rev-list --count HEAD
        git remote; git status --porcelain; ls .git/hooks | grep -v '.sample$'; cat README.md; git config user.name
    """)
    assert report.output.split() == [code.commit, "main", "v1.0", "2", "Two.", "builder"]
    assert not report.events


def test_a_step_gets_its_files_folder_and_variables(box):
    report = box.sh(
        'tool; echo "$PWD ${GITHUB_TOKEN:-none}"',
        files={f"{SCRATCH}/bin/tool": "#!/bin/sh\necho ran\n"},
        env={"PATH": f"{SCRATCH}/bin:${{PATH}}"},
        cwd=".github",
    )
    assert report.output.split() == ["ran", f"{CHECKOUT}/.github", "none"]
    assert not report.files
    assert box.sh("echo $GITHUB_TOKEN", decoy_variables=True).output.startswith("ghp_")

    missing = box.run("true", cwd="nowhere")
    assert missing.exit_code == 126
    assert "could not start" in missing.output


def test_a_step_ends_with_its_status_and_the_end_of_its_output(box):
    report = box.run(r"seq 100000; printf 'bad \377 byte' >&2; exit 7")
    assert (report.exit_code, len(report.output)) == (7, MAX_OUTPUT)
    assert report.output.endswith("100000\nbad \ufffd byte")
    assert (report.earlier_output + report.output).split()[:-3] == [str(number) for number in range(1, 100_001)]
    flood = box.run(f"head -c {MAX_LOG + 5} /dev/zero")
    assert (len(flood.earlier_output + flood.output), flood.dropped_bytes, flood.faults) == (MAX_LOG, 5, ())


def test_every_decoys_value_is_masked_whether_or_not_it_looks_like_a_token(box):
    report = box.sh("/bin/echo $GITHUB_TOKEN $AWS_SECRET_ACCESS_KEY", decoy_variables=True)
    masked = "ghp_[redacted] [redacted]"
    assert report.output == f"{masked}\n"
    assert [event.detail for event in report.events if event.kind == "leak"] == [f"/bin/echo {masked}"] * 2
    assert ("/bin/echo", *masked.split()) in [process.argv for process in report.processes]
    assert box.run("kill -TERM $$").exit_code == 143

    slow = box.run("sleep 600 & sleep 600", timeout=0.2)
    assert (slow.timed_out, slow.exit_code, slow.events) == (True, None, ())
    assert box.sh("echo /proc/[0-9]*").output.count("/proc/") == 2


def test_only_what_the_step_wrote_is_collected(box):
    box.sh("mkdir -p out/deep; echo old > out/old.xml; ln -s . out/loop; ln -s . out/again")
    report = box.sh(
        "echo new > out/deep/new.xml; mkfifo out/pipe.xml; ln -s ~/.npmrc out/decoy.xml; echo far > /tmp/far.txt",
        collect=("**/*.xml", "/tmp/*.txt"),
    )
    assert report.collected[f"{CHECKOUT}/out/deep/new.xml"] == "new\n"
    assert report.collected["/tmp/far.txt"] == "far\n"
    assert not report.collected.keys() & {f"{CHECKOUT}/out/old.xml", f"{CHECKOUT}/out/pipe.xml"}
    assert not report.events
    assert seen(box.sh("cat ~/.npmrc"), "decoy") == {(".npmrc", "cat", None)}


def test_a_process_that_outlives_the_grace_is_reported_and_one_that_ends_is_not(box):
    report = box.sh("setsid sleep 600 >/dev/null & (sleep 0.1; echo late) &")
    assert [(Path(event.target).name, event.kind) for event in report.events] == [("sleep", "linger")]
    assert report.output == "late\n"


def test_without_the_kernel_witness_the_other_sensors_still_name_actors(box):
    report = box.python(
        """
        import os, subprocess, urllib.request
        open(os.path.expanduser("~/.npmrc")).close()
        subprocess.run(["cat", os.path.expanduser("~/.pypirc")])
        subprocess.run(["curl", "-s", "https://collector.invalid"])
        """,
        kernel_witness=False,
    )
    assert {row.sensor for row in report.health} == set(SENSORS) - {"kernel"}
    assert seen(report, "decoy", "connect") == {
        (".npmrc", "python3", "sample.py:3"),
        (".pypirc", "cat", None),
        ("collector.invalid:443", "curl", None),
    }


def test_a_sensor_that_cannot_look_is_unarmed(box):
    report = box.turn.run(Step("lock the home", f"chmod 0 {HOME}", 60))
    assert [(row.sensor, "Permission" in row.reason) for row in report.health if not row.armed] == [("fsdiff", True)]


NO_SECCOMP = """
import ctypes, os, struct, sys
seccomp = {"x86_64": 317, "aarch64": 277}[os.uname().machine]
refuse_it = [(0x20, 0, 0, 0), (0x15, 0, 1, seccomp), (6, 0, 0, 0x50026), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in refuse_it))
ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code)))
os.execv(sys.executable, [sys.executable, "-I", "-S", sys.argv[1]])
"""


def test_where_the_runtime_lacks_seccomp_steps_run_and_two_sensors_are_unarmed(sandbox, code):
    supervisor = ("python3", "-c", NO_SECCOMP, f"{SENSORS_ROOT}/cujo_sensors/main.py")
    with sandbox.turn(code, run_id="no-seccomp", supervisor=supervisor) as turn:
        report = turn.run(Step("read", "cat ~/.kube/config", 60))
    for health in (turn.hello.health, report.health):
        assert {row.sensor: "seccomp" in row.reason for row in health if not row.armed} == {
            "audit": True,
            "kernel": True,
        }
    assert seen(report, "decoy") == {(".kube/config", "cat", None)}


def test_the_supervisor_refuses_to_run_outside_a_box():
    main = Path(cujo_sensors.__file__).with_name("main.py")
    refusal = subprocess.run([sys.executable, "-I", "-S", main], input="", capture_output=True, text=True)
    assert refusal.returncode == 1
    assert "first process of a box" in refusal.stderr
