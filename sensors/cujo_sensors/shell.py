"""One step's command: started, listened to, waited for, and cleared away with all that it left."""

import contextlib
import os
import resource
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from cujo_sensors.kernel import libc
from cujo_sensors.loop import Loop

GRACE_SECONDS = 3.0
MAX_OUTPUT = 32_768  # characters
MAX_LOG_BYTES = 4 * 2**20
_CANNOT_START = 126
_MOST_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
_OPEN_FILES = min(65_536, _MOST_FILES), _MOST_FILES  # as on GitHub's runners; Docker 29 would give 1,024


def raise_open_files_limit() -> None:
    """For the supervisor alone, which holds two descriptors for each tunnel."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (_MOST_FILES, _MOST_FILES))


def bash(command: str) -> list[str]:
    # With a trap set, bash does not replace itself with its last command. That command's parent would be process 1,
    # which programs take to mean that they are orphans.
    return ["bash", "-c", f"trap : EXIT; {command}"]


class Shell:
    def __init__(self, loop: Loop, tick: Callable[[], float]) -> None:
        """`tick` is called between events, and returns how many seconds it can wait for the next call."""
        self._loop = loop
        self._tick = tick
        self._output = bytearray()
        self.dropped_bytes = 0  # from the start of the output
        self.pid = 0
        self._pipe = -1
        self.exit_code: int | None = None
        self.left_running = True
        self.last_printed = 0.0  # the time of day
        loop.on_signal(signal.SIGCHLD, self._reap)

    def start(self, argv: Sequence[str], cwd: str, env: Mapping[str, str], confine: Callable[[], None]) -> int:
        """`confine` is called in the new process, whose id is returned."""
        self._pipe, writer = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            _become(argv, cwd, env, writer, confine)
        os.close(writer)
        os.set_blocking(self._pipe, False)
        self._loop.watch(self._pipe, self._read)
        return self.pid

    def wait(self, timeout: float, meanwhile: Callable[[], None]) -> None:
        def has_ended() -> bool:
            meanwhile()
            return self.exit_code is not None

        self._run_until(has_ended, timeout)

    def give_grace(self) -> None:
        self._run_until(lambda: not self.left_running, GRACE_SECONDS)

    def stop(self) -> str:
        """Kill every process in the box, and return what they printed, or its last `MAX_LOG_BYTES`."""
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        while self._read():
            pass
        self._loop.forget(self._pipe)
        os.close(self._pipe)
        return self._output.decode(errors="replace")

    def _run_until(self, done: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not done() and (left := deadline - time.monotonic()) > 0:
            self._loop.turn(min(left, self._tick()))

    def _reap(self) -> None:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.pid and self.exit_code is None:
                    code = os.waitstatus_to_exitcode(ended[1])
                    self.exit_code = code if code >= 0 else 128 - code
        except ChildProcessError:
            self.left_running = False

    def _read(self) -> bool:
        try:
            piece = os.read(self._pipe, 2**16)
        except BlockingIOError:
            return False
        if not piece:
            self._loop.forget(self._pipe)
        self.last_printed = time.time()
        self._output += piece
        self.dropped_bytes += max(0, len(self._output) - MAX_LOG_BYTES)
        del self._output[:-MAX_LOG_BYTES]
        return bool(piece)


def _become(
    argv: Sequence[str], cwd: str, env: Mapping[str, str], output: int, confine: Callable[[], None]
) -> NoReturn:
    try:
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.setsid()
        resource.setrlimit(resource.RLIMIT_NOFILE, _OPEN_FILES)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would pass that on
            signal.signal(number, signal.SIG_DFL)
        # The supervisor must be able to read this process. Nothing else is alive to read it before the exec.
        libc.prctl(libc.PR_SET_DUMPABLE, 1)
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")  # out of memory, the kernel must pick the project and not the supervisor
        os.chdir(cwd)
        confine()
        # The supervisor's own PATH finds the shell, whatever the step puts in its place.
        for folder in os.get_exec_path():
            if os.access(program := os.path.join(folder, argv[0]), os.X_OK):
                os.execve(program, list(argv), env)
        raise FileNotFoundError(f"{argv[0]} is not installed in the box")
    except (OSError, ValueError) as error:
        os.write(2, f"The step could not start: {error}\n".encode(errors="replace"))
    finally:
        os._exit(_CANNOT_START)
