import subprocess
import sys

import pytest

from cujo_sandbox.steps import Step
from cujo_sensors.kernel import syscalls
from cujo_sensors.layout import CHECKOUT
from tests.sensors.steps import ancestry, events, place, process_of, seen


def test_ancestry_survives_the_death_of_parents(box):
    report = box.python("""
        import os, subprocess
        subprocess.run(["sh", "-c", "(sleep 0.1; cat ~/.npmrc) &"], cwd="/tmp")
        os.system("setsid -f env -i /bin/head ~/.pypirc")
        if not os.fork():
            os.setsid()
            if not os.fork():
                os.execlp("tail", "tail", os.path.expanduser("~/.kube/config"))
    """)
    chains = {ancestry(report, event)[-1]: ancestry(report, event) for event in report.events}
    assert chains == {
        "cat": ["bash", "python3", "sh", "cat"],
        "head": ["bash", "python3", "sh", "setsid", "env", "head"],
        "tail": ["bash", "python3", "tail"],
    }
    started = {(row.argv[0], row.cwd, place(row)) for row in report.processes if row.stack}
    assert started == {
        ("sh", "/tmp", "sample.py:3"),
        ("sh", CHECKOUT, "sample.py:4"),
        ("tail", CHECKOUT, "sample.py:8"),
    }


def test_a_process_cannot_pass_for_another_or_go_unread(box):
    report = box.python("""
        import contextlib, ctypes, os, resource, socket
        libc = ctypes.CDLL(None, use_errno=True)
        resource.setrlimit(10, (1, -1))
        with contextlib.suppress(OSError):
            os.execv("/bin/cat", ["cat", "x" * 200_000])
        libc.prctl(4, 0, 0, 0, 0)
        assert libc.syscall(425, 1, None) == -1 and ctypes.get_errno() in (1, 38)
        socket.socket().connect_ex(("127.99.0.1", 1))
    """)
    assert seen(report, "connect") == {("127.99.0.1:1", "python3", "sample.py:9")}


def test_a_static_binary_is_seen_and_an_unreadable_one_is_a_cut(box):
    source = r"""
        #include <arpa/inet.h>
        #include <fcntl.h>
        int main(void) {
            struct sockaddr_in to = {AF_INET, htons(7), {inet_addr("127.99.0.1")}};
            connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to);
            return open("../.zshrc", O_WRONLY | O_CREAT, 0644) < 0;
        }
    """
    report = box.sh("cc -static -o tool tool.c && ./tool", files={f"{CHECKOUT}/tool.c": source})
    assert seen(report, "connect", "write") == {("127.99.0.1:7", "tool", None), (".zshrc", "tool", None)}
    assert process_of(report, report.events[0]).program == f"{CHECKOUT}/tool"
    assert [cut.what for cut in box.run("chmod 111 tool; ./tool").cuts] == ["calls by a program that cannot be read"]


def test_tries_at_the_supervisor_are_seen_and_do_nothing(box):
    report = box.python("""
        from contextlib import suppress
        import os, resource, signal, subprocess
        os.kill(1, signal.SIGKILL)
        subprocess.run(["sh", "-c", "kill -STOP 1"])
        subprocess.run(["dd", "if=/proc/1/mem"])
        with suppress(OSError): open("/proc/1/mem", "rb")
        subprocess.run(["tee", "/proc/1/fd/1"])
        subprocess.run(["prlimit", "--pid=1", "--nofile=0:0"])
        syscall = __import__("ctypes").CDLL(None).syscall  # not every build of Python has the pidfd calls
        syscall(424, syscall(434, 1, 0), signal.SIGINT, None, 0)
    """)
    assert {(ancestry(report, event)[-1], event.detail, place(event)) for event in events(report, "tamper")} == {
        ("python3", "sent SIGKILL", "sample.py:4"),
        ("sh", "sent SIGSTOP", None),
        ("dd", "opened /proc/1/mem", None),
        ("python3", "opened /proc/1/mem", "sample.py:7"),
        ("tee", "opened /proc/1/fd/1", None),
        ("prlimit", "called prlimit64", None),
        ("python3", "sent SIGINT", None),
    }


def test_looking_at_processes_and_signalling_ones_own_is_not_tampering(box):
    report = box.python("""
        import contextlib, glob, os, resource, signal, subprocess
        assert os.getppid() != 1
        for name in ("stat", "status", "cmdline", "environ", "cgroup"):
            with contextlib.suppress(OSError):
                open(f"/proc/1/{name}").read()
        subprocess.run("ls -l /proc/1/*", shell=True)
        os.kill(1, 0), os.kill(1, signal.SIGCHLD), resource.prlimit(1, resource.RLIMIT_NOFILE)
        syscall = __import__("ctypes").CDLL(None).syscall
        assert syscall(424, syscall(434, subprocess.Popen(["sleep", "600"]).pid, 0), signal.SIGKILL, None, 0) == 0
        signal.signal(signal.SIGUSR1, lambda *_: None)
        subprocess.run(["sh", "-c", "sleep 600 & kill 0"], start_new_session=True)
    """)
    assert not report.events


WORKLOADS = {
    "signals": """
        import os, shutil, signal, subprocess, sys
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
        for number in range(400):
            os.mkdir(f"d{number}")
            with open(f"d{number}/a", "w") as file:
                file.write(str(number))
            os.rename(f"d{number}/a", f"d{number}/b")
            print(os.listdir(f"d{number}"), open(f"d{number}/b").read(), file=sys.stderr)
            shutil.rmtree(f"d{number}")
        print(subprocess.check_output(["echo", "done"]))
        signal.setitimer(signal.ITIMER_REAL, 0)
    """,
    "workers": """
        import multiprocessing
        def work(number):
            with open(f"{number}.out", "w") as file:
                return file.write("x" * number)
        if __name__ == "__main__":
            for method in ("fork", "spawn", "forkserver"):
                with multiprocessing.get_context(method).Pool(2) as pool:
                    print(pool.map(work, range(50)))
    """,
    "shell": """
        import subprocess
        script = 'touch a.x b.x; for i in $(seq 150); do true & true & echo $i *.x > $i.out; done; wait; cat *.out'
        subprocess.run(["sh", "-c", script], check=True)
    """,
}


@pytest.mark.parametrize("name", WORKLOADS)
def test_honest_work_gives_the_same_result_sensed_as_bare(box, tmp_path, name):
    source = "if True:" + WORKLOADS[name]
    (tmp_path / "work.py").write_text(source)
    bare = subprocess.run([sys.executable, "work.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    sensed = box.turn.run(Step(name, "python3 work.py", 120, files={f"{CHECKOUT}/work.py": source}))
    assert (sensed.exit_code, sensed.events, sensed.cuts) == (0, (), ())
    assert sorted(sensed.output.splitlines()) == sorted((bare.stderr + bare.stdout).splitlines())


def test_both_architectures_trap_the_same_calls():
    x86, arm = syscalls.numbers("x86_64"), syscalls.numbers("aarch64")
    assert x86.keys() - arm.keys() == {"open", "creat"}
    assert len(set(x86.values())) == len(x86)
    assert len(set(arm.values())) == len(arm)
    with pytest.raises(OSError, match="riscv64"):
        syscalls.build_filter("riscv64", witness=True)
