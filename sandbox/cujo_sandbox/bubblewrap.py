"""Boxes made of Linux namespaces and the host's own toolchains."""

import math
import os
import random
import selectors
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cujo_sandbox.box import CHUNK, MAX_COMPLAINT, SCRATCH_MOUNTS, Kind, Launch, SandboxError
from cujo_sandbox.cgroups import delegated_cgroup, make_cgroup, remove_cgroup
from cujo_sandbox.options import Options
from cujo_sandbox.tools.host import host_tools
from cujo_sandbox.tools.tool import Tool
from cujo_sandbox.tools.toolchain import host_toolchain, own_python
from cujo_sensors.layout import HOME, HOSTNAME, UID

EXIT_SECONDS = 10
_READABLE_ADVICE = f"Let every user read the Python that Cujo runs on: `chmod -R a+rX {sys.base_prefix}`"
_NAMESPACE_ADVICE = (
    "It needs bubblewrap 0.8 or later, and user namespaces. On Ubuntu, allow them with "
    "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; elsewhere, check that `sysctl "
    "user.max_user_namespaces` is not 0. Inside a container, use Docker boxes instead"
)


class Bubblewrap:
    kind: Kind = "bubblewrap"

    def __init__(self, options: Options) -> None:
        program = shutil.which("bwrap")
        if not program:
            raise SandboxError(
                "bubblewrap is not installed; install it (Linux only: `sudo apt-get install bubblewrap`), "
                "or start a Docker engine and run `cujo image build`"
            )
        self._program = program
        self._options = options
        self._tools = host_toolchain()
        self.identity = self._tools.identity
        self._cgroups = delegated_cgroup(options)
        self.has_cgroups = self._cgroups is not None
        self.python = str(own_python())
        self._own_tools: dict[str, list[Tool]] = {}
        # `--die-with-parent` follows the thread that started the box, so one thread that lasts starts them all.
        self._parent = ThreadPoolExecutor(1, "box-parent")

    def start(self, launch: Launch) -> "BubblewrapBox":
        cgroup = make_cgroup(self._cgroups, self._options) if self._cgroups else None
        if cgroup:
            launch = replace(launch, mounts={**launch.mounts, "/sys/fs/cgroup": cgroup})
            caps = {"CGROUP": str(cgroup)}
        else:
            cores = sorted(os.sched_getaffinity(0))
            caps = {"CORES": " ".join(map(str, random.sample(cores, min(len(cores), math.ceil(self._options.cpus)))))}
        launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
        command = [
            *launcher,
            str(self._options.processes),
            self._program,
            *self._arguments(launch),
            "--",
            *launch.command,
        ]
        return self._parent.submit(BubblewrapBox, command, caps).result()

    def _arguments(self, launch: Launch) -> Iterator[str]:
        tools = self._tools
        # The launcher has already left the host's network.
        yield from ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try")
        yield from ("--disable-userns", "--cap-drop", "ALL", "--as-pid-1", "--new-session", "--die-with-parent")
        yield from ("--uid", str(UID), "--gid", str(UID), "--hostname", HOSTNAME, "--proc", "/proc", "--dev", "/dev")
        for folder, mode in SCRATCH_MOUNTS.items():
            yield from ("--size", str(self._options.disk_mb * 2**20), "--perms", mode, "--tmpfs", folder)
        for target, source in (tools.mounts | dict(launch.mounts)).items():
            yield from ("--ro-bind", str(source), target)
        for folder in dict.fromkeys(tools.hidden):
            yield from ("--tmpfs", folder, "--remount-ro", folder)
        for link, target in tools.links.items():
            yield from ("--symlink", target, link)
        yield from ("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", HOME)
        path = ":".join(dict.fromkeys(tools.path))
        for name, value in {"PATH": path, **tools.variables, **launch.environment}.items():
            yield from ("--setenv", name, value)

    def own_tools(self, name: str) -> list[Tool]:
        if name not in self._own_tools:
            self._own_tools[name] = host_tools(name, self._tools)
        return self._own_tools[name]

    def output_of(self, *command: str) -> None:
        """Its boxes have only the host's programs."""

    def sweep(self, is_live: Callable[[str], bool]) -> None:
        """No box outlives the process that started it."""

    def close(self) -> None:
        self._parent.shutdown()


class BubblewrapBox:
    def __init__(self, command: list[str], caps: Mapping[str, str] | None = None) -> None:
        """`caps` are the launcher's variables."""
        self._caps = caps or {}
        # Unlike a pipe, a socket cannot be opened again through /proc.
        self._channel, channel = socket.socketpair()
        self._errors, errors = socket.socketpair()
        self._complaint = b""
        with channel, errors:
            self._process = subprocess.Popen(
                command,
                stdin=channel.fileno(),
                stdout=channel.fileno(),
                stderr=errors.fileno(),
                env=self._caps,
                cwd="/",
                start_new_session=True,
            )

    def send(self, data: bytes) -> None:
        self._channel.sendall(data)

    def output(self) -> Iterator[bytes]:
        with selectors.PollSelector() as selector:
            selector.register(self._channel, selectors.EVENT_READ)
            selector.register(self._errors, selectors.EVENT_READ)
            while True:
                if any(key.fileobj is self._errors for key, _ in selector.select()):
                    if not self._read_errors():
                        selector.unregister(self._errors)
                elif data := self._channel.recv(CHUNK):
                    yield data
                else:
                    return

    def _read_errors(self) -> bool:
        data = self._errors.recv(CHUNK)
        self._complaint = (self._complaint + data)[-MAX_COMPLAINT:]
        return bool(data)

    def last_words(self) -> str:
        words = self._complaint.decode(errors="replace").strip()
        # Text that was cut may start anywhere, as in a file name that git quoted.
        if words.startswith("bwrap: ") and len(self._complaint) < MAX_COMPLAINT:
            advice = _READABLE_ADVICE if words.startswith("bwrap: execvp") else _NAMESPACE_ADVICE
            raise SandboxError(f"bubblewrap cannot start a box ({words}). {advice}")
        return words

    def interrupt(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)

    def destroy(self) -> None:
        self.interrupt()
        self._process.wait()
        with self._channel, self._errors, suppress(OSError):
            # The supervisor's end closes as it dies, and the kernel takes the rest of the box with it.
            self._errors.settimeout(EXIT_SECONDS)
            while self._read_errors():
                pass
        if cgroup := self._caps.get("CGROUP"):
            remove_cgroup(Path(cgroup))
