"""What a box promises, in both forms."""

import ctypes
import json
import os
import secrets
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cujo_sandbox.options import Options
from cujo_sandbox.reports import MAX_OUTPUT
from cujo_sandbox.sandbox import Sandbox
from cujo_sensors.layout import GATEWAY_SOCKET, HOME, SENSORS_ROOT
from tests.sandbox.helpers import connect, processes_with, python, shell

SECRET = secrets.token_hex(16)
CAPS = {"processes": 64, "disk_mb": 16, "memory_mb": 256}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Longer than a socket's address can be."""
    return tmp_path_factory.mktemp("state") / ("long-" * 25)


@pytest.fixture(scope="module")
def small(sandbox, home):
    """A sandbox with small caps, opened by a process that has secrets and a strict umask."""
    umask = os.umask(0o077)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEPLOY_TOKEN", SECRET)
        options = Options(home=home, registries={"npm": (f"https://me:{SECRET}@npm.invalid/?key={SECRET}",)}, **CAPS)
        with Sandbox.open(sandbox.kind, options) as opened:
            assert opened.fingerprint
            os.umask(umask)
            yield opened


@pytest.fixture
def turn(small, code):
    with small.turn(code, run_id="boundary") as turn:
        assert turn.hello.faults == ()
        yield turn


def test_no_secret_or_variable_of_the_host_is_visible(small, turn, tmp_path):
    (tmp_path / "key.pem").write_text(SECRET)
    report = turn.run(shell("env; cat /proc/[0-9]*/{environ,cmdline} /etc/{passwd,host*}; hostname"))
    assert "CI=true" in report.output
    assert "npm_config_registry=https://npm.invalid\n" in report.output
    assert SECRET not in report.output
    assert SECRET.encode() not in Path(f"/proc/{small.gateway.process.pid}/environ").read_bytes()

    hidden = [tmp_path / "key.pem", Path(__file__), Path(pytest.__file__), Path.home() / ".bashrc"]
    hidden += map(Path, ["/etc/ssl/private", "/etc/shadow", "/etc/pip.conf", "/usr/etc/npmrc"])
    readable = "import os; print([p for p in {} if os.access(p, os.R_OK)])"
    assert turn.run(python(readable.format([*map(str, hidden), "/etc/passwd"]))).output == "['/etc/passwd']\n"


def test_it_has_no_privilege_here_or_on_the_host(turn):
    report = turn.run(shell("cat /proc/self/status; unshare --user true"))
    assert "Uid:\t1000\t1000" in report.output
    assert "CapBnd:\t0000000000000000" in report.output
    assert "NoNewPrivs:\t1" in report.output
    assert "unshare failed" in report.output


def test_it_is_not_root_on_the_host(small, code):
    marker = secrets.token_hex(8)
    first = ("python3", "-c", "import sys; print({}, flush=True); sys.stdin.buffer.read()", marker)
    with small.turn(code, run_id="boundary", supervisor=first):
        owners = {os.stat(f"/proc/{pid}").st_uid for pid in processes_with(marker)}
    assert owners
    assert 0 not in owners


def test_nothing_is_reachable_but_the_gateway(turn, echo):
    with socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(f"\0{secrets.token_hex(8)}")
        abstract.listen()
        source = f"""
import socket
print(socket.socket().connect_ex(("127.0.0.1", {echo.port})) != 0)
print(socket.socket(socket.AF_UNIX).connect_ex({abstract.getsockname()!r}) != 0)
print([line.split()[-1] for line in open("/proc/net/ipv6_route") if line.split()[-1] != "lo"])
gateway = socket.socket(socket.AF_UNIX)
gateway.connect({GATEWAY_SOCKET!r})
gateway.sendall({connect("127.0.0.1", echo.port)!r})
print(gateway.recv(12).decode())
"""
        report = turn.run(python(source))
    assert report.output.splitlines() == ["True", "True", "[]", "HTTP/1.1 403"]
    assert [(row.host, row.port, row.allowed) for row in report.gateway] == [("127.0.0.1", echo.port, False)]
    assert echo.visits == []
    sockets = turn.run(shell("find /run /var/run /tmp /dev -exec stat -c '%F %n' {} + 2>/dev/null | grep ^socket"))
    assert sockets.output == f"socket {GATEWAY_SOCKET}\n"


def test_the_hosts_files_cannot_be_written(turn):
    mounts = [line.split() for line in turn.run(shell("cat /proc/mounts")).output.splitlines()]
    writable = {kind for _, _, kind, flags, *_ in mounts if flags.startswith("rw")}
    assert writable <= {"tmpfs", "proc", "devpts", "devtmpfs", "mqueue"}
    targets = ["/new", "/usr/bin/new", "/etc/hosts", f"{SENSORS_ROOT}/cujo_sensors/main.py", "/dev/new", "/tmp/new"]
    report = turn.run(shell(f"for path in {' '.join(targets)}; do (: >>$path) 2>/dev/null && echo $path; done"))
    assert report.output == "/tmp/new\n"


def test_a_box_finds_nothing_that_an_earlier_one_wrote(small, code, turn):
    assert turn.run(shell("touch ~/note /tmp/note /dev/shm/note")).ok
    with small.turn(code, run_id="boundary") as other:
        assert other.run(shell("ls ~/note /tmp/note /dev/shm/note 2>/dev/null")).output == ""


def test_a_report_cannot_be_forged(turn):
    forged = json.dumps({"exit_code": 0, "output": "forged"})
    attempt = f"for fd in /proc/1/fd/{{0..20}} /proc/self/fd/{{0..20}}; do echo '{forged}' >>$fd; done 2>/dev/null"
    report = turn.run(shell(f"{attempt}; kill -STOP 1; kill -KILL 1; exit 7"))
    assert (report.exit_code, report.faults) == (7, ())
    assert turn.run(shell("echo next")).output == "next\n"


def test_the_process_cap_holds(turn):
    source = """
import os, signal
started = []
try:
    while len(started) < 200:
        started.append(os.posix_spawnp("sleep", ["sleep", "60"], os.environ))
except OSError:
    pass
for pid in started:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
print(len(started))
"""
    assert 30 < int(turn.run(python(source)).output) < CAPS["processes"]


@pytest.mark.parametrize("folder", [HOME, "/tmp", "/dev/shm"])
def test_the_disk_cap_holds(turn, folder):
    report = turn.run(shell(f"head -c 32M /dev/zero >{folder}/big; stat -c %s {folder}/big"))
    assert "No space left" in report.output
    assert int(report.output.split()[-1]) <= CAPS["disk_mb"] * 2**20


def test_the_output_cap_holds(turn):
    report = turn.run(shell("yes | head -c 20M; echo end"))
    assert (report.ok, report.faults) == (True, ())
    assert report.output.endswith("end\n")
    assert len(report.output) <= MAX_OUTPUT


def test_the_time_cap_holds_for_processes_that_resist(turn):
    marker = f"600.{secrets.randbelow(10**12)}"
    report = turn.run(shell(f"trap '' TERM INT HUP; setsid sleep {marker} & sleep {marker}", timeout=0.5))
    assert (report.timed_out, report.exit_code) == (True, None)
    assert processes_with(marker) == []


def test_the_memory_cap_holds_for_the_whole_box(turn):
    source = """
import os, sys, time
shared = b"x" * 100 * 2**20
def hold(megabytes, seconds):
    if not (pid := os.fork()):
        held = b"x" * megabytes * 2**20
        time.sleep(seconds)
        os._exit(0)
    return pid
for _ in range(3):
    hold({})
sys.exit(os.wait()[1] != 0)
"""
    within = turn.run(python(source.format("0, 0.3")))
    assert (within.ok, within.exhausted) == (True, ())
    report = turn.run(python(source.format("100, 30")))
    assert (report.ok, report.exhausted) == (False, ("memory",))


def test_bubblewrap_keeps_to_its_cores(code):
    with Sandbox.open("bubblewrap", Options(cpus=1)) as sandbox, sandbox.turn(code, run_id="boundary") as turn:
        assert turn.run(shell("nproc")).output == "1\n"


def test_a_sensor_that_is_made_to_fail_shows_as_unarmed(turn):
    assert [health.sensor for health in turn.hello.health if not health.armed] == []
    report = turn.run(shell("chmod 0 ~"))
    assert "fsdiff" in [health.sensor for health in report.health if not health.armed]


def test_it_looks_like_a_ci_runner_with_the_usual_tools(sandbox, code):
    script = """
set -e
printf '#include <Python.h>\\nint main(void) { return 0; }' >m.c
cc -I"$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')" m.c && ./a.out
python3 -c 'import getpass, multiprocessing; getpass.getuser(); multiprocessing.Lock()'
python3 -c 'import zoneinfo; zoneinfo.ZoneInfo("Europe/Paris")'
python3 -c 'import socket; socket.create_server(("::1", 0), family=socket.AF_INET6); socket.create_server(("", 443))'
test "$(ulimit -n)" -gt 1024
getent hosts "$(hostname)"
for tool in git curl make; do $tool --version; done
test -f "$npm_config_nodedir/include/node/node.h"
python -m venv --without-pip env && uv pip install --python env six && env/bin/python -c 'import six'
npm install is-number && node -e 'require("is-number")'
"""
    with sandbox.turn(code, run_id="boundary") as turn:
        report = turn.run(shell(script))
    assert report.ok, report.output
    assert {row.host for row in report.gateway} <= set(sandbox.registries)
    assert sum(row.received for row in report.gateway) > 10_000


def test_bubblewraps_python_is_ours_without_our_packages(bubblewrap, code):
    source = "import importlib.util, sys; print(sys.hexversion, importlib.util.find_spec('mitmproxy'))"
    with bubblewrap.turn(code, run_id="boundary") as turn:
        assert turn.run(python(source)).output == f"{sys.hexversion} None\n"


def test_bubblewrap_leaves_the_users_keyring_behind(code):
    add_key, keyctl = {"x86_64": (248, 250), "aarch64": (217, 219)}[os.uname().machine]
    libc, name, session, join = ctypes.CDLL(None), secrets.token_hex(8), ctypes.c_long(-3), 1

    def keys_in_a_box():
        libc.syscall(keyctl, join, None)  # a keyring for this thread alone, and those that it starts
        assert libc.syscall(add_key, b"user", name.encode(), b"inert", 5, session) > 0
        with Sandbox.open("bubblewrap", Options()) as sandbox, sandbox.turn(code, run_id="boundary") as turn:
            search = (
                f"import ctypes as c; print(c.CDLL(None).syscall({keyctl}, 10, c.c_long(-3), b'user', b'{name}', 0))"
            )
            return turn.run(python(search)).output

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(keys_in_a_box).result() == "-1\n"
