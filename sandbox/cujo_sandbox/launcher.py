"""A script that prepares what bubblewrap cannot, and then becomes it.

It joins the cgroup in the variable CGROUP, or keeps to the cores in CORES. Then the order matters:
1. Root stages the mounts where any user can reach them, and gives up being root: bubblewrap would keep its uid.
2. A user namespace gives the right to set up a network namespace, which holds loopback alone.
3. The process cap is set inside that namespace, so that it counts this box only.
"""

import _socket  # `socket` takes as long to import as the rest takes to run
import ctypes
import fcntl
import os
import resource
import struct
import sys

NOBODY = 65534
STAGE = "/tmp"
OPEN_FILES = 65_536
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_PR_SET_DUMPABLE = 4
_SIOCSIFFLAGS, _SIOCSIFADDR, _IFF_UP = 0x8914, 0x8916, 1
_KEYCTL, _KEYCTL_JOIN_SESSION_KEYRING = {"x86_64": 250, "aarch64": 219, "riscv64": 219}, 1
_libc = ctypes.CDLL(None, use_errno=True)


def _mount(source: str, target: str, kind: str, flags: int) -> None:
    if _libc.mount(os.fsencode(source), os.fsencode(target), kind.encode(), ctypes.c_ulong(flags), None):
        raise OSError(ctypes.get_errno(), f"cannot mount {target}: {os.strerror(ctypes.get_errno())}")


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)


def _sources(command: list[str]) -> list[int]:
    return [at + 1 for at, word in enumerate(command[: command.index("--")]) if word == "--ro-bind"]


def _copy_small_files(command: list[str]) -> None:
    """bubblewrap reads the whole table of mounts for each one that it makes, so a copy is quicker."""
    for at in reversed(_sources(command)):
        if os.path.dirname(command[at + 1]) == "/etc" and os.path.isfile(command[at]):
            descriptor = os.open(command[at], os.O_RDONLY)
            os.set_inheritable(descriptor, True)
            command[at - 1 : at + 1] = "--perms", "0644", "--file", str(descriptor)


def _anyone_reaches(path: str) -> bool:
    if os.path.realpath(path) != path:
        return False
    while path != "/":
        path = os.path.dirname(path)
        if path == STAGE or not os.stat(path).st_mode & 0o001:
            return False
    return True


def _stage_mounts(command: list[str]) -> None:
    os.unshare(os.CLONE_NEWNS)
    _mount("none", "/", "", _MS_REC | _MS_PRIVATE)
    sources = {at: os.open(command[at], os.O_PATH) for at in _sources(command) if not _anyone_reaches(command[at])}
    _mount("stage", STAGE, "tmpfs", 0)
    for at, descriptor in sources.items():
        source, command[at] = f"/proc/self/fd/{descriptor}", f"{STAGE}/{at}"
        (os.mkdir if os.path.isdir(source) else os.mknod)(command[at])
        _mount(source, command[at], "", _MS_BIND | _MS_REC)


def _become_nobody() -> None:
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    _libc.prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)  # or /proc/self would stay root's


def _leave_network() -> None:
    uid, gid = os.getuid(), os.getgid()
    os.unshare(os.CLONE_NEWUSER | os.CLONE_NEWNET)
    _write("/proc/self/setgroups", "deny")
    _write("/proc/self/uid_map", f"0 {uid} 1")
    _write("/proc/self/gid_map", f"0 {gid} 1")
    _write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")  # for the resolver and the relay
    control = _socket.socket().detach()
    fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    # With 127.0.0.1 alone, glibc's AI_ADDRCONFIG finds no IPv4 and resolves nothing, not even `localhost`.
    fcntl.ioctl(control, _SIOCSIFADDR, struct.pack("16sH2x4B16x", b"lo:1", _socket.AF_INET, 127, 0, 0, 2))


def _leave_keyring() -> None:
    """A process may read the keys of the session that it inherits, whatever its uid."""
    if number := _KEYCTL.get(os.uname().machine):
        _libc.syscall(number, _KEYCTL_JOIN_SESSION_KEYRING, None)


def _cap(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(limit, (value, value))


def main(processes: str, *words: str) -> None:
    command = list(words)
    os.umask(0o022)
    program = os.open(command[0], os.O_PATH)  # it may lie where only root can look
    _write("/proc/self/oom_score_adj", "1000")  # if the host runs out of memory, the box goes first
    if cgroup := os.environ.get("CGROUP"):
        _write(f"{cgroup}/cgroup.procs", "0")
    if cores := os.environ.get("CORES"):
        os.sched_setaffinity(0, map(int, cores.split()))
    _leave_keyring()
    _copy_small_files(command)
    if os.geteuid() == 0:
        _stage_mounts(command)
        _become_nobody()
    _leave_network()
    _cap(resource.RLIMIT_NPROC, int(processes))
    _cap(resource.RLIMIT_NOFILE, OPEN_FILES)
    _cap(resource.RLIMIT_CORE, 0)
    os.execve(program, command, {})


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(f"bwrap: {error}")
