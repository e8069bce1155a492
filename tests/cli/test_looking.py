"""`cujo logs` and `cujo shell`, as a person runs them."""

import json
import os
import pty
import select
import subprocess
import termios
from contextlib import contextmanager

import pytest

from tests.repos import UNITTEST_PROJECT, make_repo
from tests.sandbox.helpers import CUJO

CHATTY = """\
for number in range(20_000):
    print("chatter", number, flush=True)
print("ghp_" + "A1" * 18, "\\x1b]0;title\\x07", flush=True)
raise ValueError("the reason")
"""


@pytest.mark.sandbox
def test_logs_prints_the_whole_output_that_the_report_points_to(cujo, tmp_path):
    make_repo(tmp_path / "r", UNITTEST_PROJECT, {"tests/test_chatty.py": CHATTY})
    run_id, number = cujo("scan", "r", "--head", "pr").stdout.partition("cujo logs ")[2].split()
    output = cujo("logs", run_id[:6], number).stdout
    assert output.startswith(f"== {number}  head: unittest (exit 1, ")
    assert [line for line in output.splitlines() if line.startswith("chatter")] == [
        f"chatter {n}" for n in range(20_000)
    ]
    assert "ValueError: the reason" in output
    assert ("[redacted]" in output, "ghp_" in output, "\x1b" in output) == (True, False, False)

    listed = cujo("logs", run_id, "--list").stdout.splitlines()
    headings = [line[3:] for line in cujo("logs", run_id).stdout.splitlines() if line.startswith("== ")]
    assert listed == headings
    assert "chatter" not in cujo("logs", run_id, "BASE: unit").stdout
    wrong = cujo("logs", run_id, "99")
    assert (wrong.returncode, "--list" in wrong.stderr) == (2, True)
    assert "chatter 0\\n" not in json.dumps(json.loads(cujo("show", run_id, "--json").stdout))


class Screen:
    def __init__(self, outer, process):
        self.outer, self.process, self.text = outer, process, ""

    def wait_for(self, text):
        while text not in self.text:
            assert select.select([self.outer], [], [], 120)[0], self.text
            self.text += os.read(self.outer, 2**16).decode(errors="replace")

    def type(self, keys):
        os.write(self.outer, keys.encode())


@contextmanager
def shell_in(repo, env, *options):
    outer, inner = pty.openpty()
    before = termios.tcgetattr(inner)
    with subprocess.Popen([CUJO, "shell", repo, *options], env=env, stdin=inner, stdout=inner, stderr=inner) as process:
        try:
            yield Screen(outer, process)
            process.wait(60)
        finally:
            process.kill()
    assert termios.tcgetattr(inner) == before
    os.close(outer)
    os.close(inner)


def test_the_shell_is_in_a_box_that_is_set_up_as_for_the_tests(sandbox, env, tmp_path):
    policy = "install: echo made > /tmp/installed\nenv: {FLAVOUR: mint}\n"
    repo = make_repo(tmp_path / "r", UNITTEST_PROJECT | {".cujo.yml": policy}, {"only_on_head": "here\n"})
    with shell_in(repo, env | {"MY_SECRET": "1"}, "--head", "pr", "--sandbox", sandbox.kind) as screen:
        screen.wait_for("(box)")
        screen.type("echo $(cat /tmp/installed only_on_head) $FLAVOUR ${MY_SECRET:-none}; python -m unittest\n")
        screen.wait_for("made here mint none")
        screen.wait_for("Ran 2 tests")
        screen.type("touch left; printf '\\033]52;c;aGk=\\007do%s' ne; exit 5\n")
        screen.wait_for("done")
    assert screen.process.returncode == 5
    assert "\x1b]52" not in screen.text
    assert not (repo / "left").exists()


@pytest.mark.sandbox
def test_the_shell_opens_after_a_failed_install_and_can_always_be_left(env, tmp_path):
    repo = make_repo(tmp_path / "r", UNITTEST_PROJECT | {".cujo.yml": "install: echo no $((6*7)); false\n"})
    with shell_in(repo, env) as screen:
        screen.wait_for("(box)")
        screen.type("trap '' INT HUP TERM; echo st$((1+1))ck; sleep 100\n")
        screen.wait_for("st2ck")
        screen.type("\x1d")
        screen.wait_for("The box is gone.")
    assert "no 42\r\nThe install failed." in screen.text
    assert list((tmp_path / "tmp").iterdir()) == []


def test_the_shell_needs_a_terminal(cujo):
    refused = cujo("shell")
    assert (refused.returncode, "needs a terminal" in refused.stderr) == (2, True)
