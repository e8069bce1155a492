"""The audit hook, run inside the project's own Python processes (3.8 or later). `cujo_sensors.audit` hears it.

It imports only what every interpreter has loaded, keeps no descriptor, prints nothing, and is no module itself.
Its functions are bound now, because tests replace those of `os` with fakes.
"""

import os
import sys
from os import fspath, getcwd, pread, pwrite, stat
from os.path import normpath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

NOTES_FD = 0x7FFFC1C1
MAX_FRAMES = 200
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
ENCODING = sys.getfilesystemencoding()
LIBRARY = os.path.dirname(os.__file__) + "/"
HERE = globals()
get_frame = sys._getframe


def as_text(value: "Any") -> str:
    value = fspath(value)
    return value if isinstance(value, str) else str(value, ENCODING, "surrogateescape")


def absolute(path: str) -> str:
    return normpath(path if path.startswith("/") else getcwd() + "/" + path)


def describe(frame: "FrameType") -> "tuple[str, ...]":
    """Nothing for a frame of ours or of the interpreter's library."""
    code = frame.f_code
    file = code.co_filename
    caller = frame.f_back
    if file == "<string>" and caller and caller.f_code.co_name == "addpackage":
        site = caller.f_locals
        line = site.get("n", 0) + ("pth_content" not in site)  # older versions count from 0
        return str(site.get("fullname")), str(line), "<module>"
    if file == "<string>" and str(script := frame.f_globals.get("__file__")).endswith("setup.py"):
        file = str(script)  # setuptools reads it and runs the text
    in_library = file.startswith(("<frozen ", LIBRARY)) and "-packages/" not in file
    if in_library or frame.f_globals is HERE or file.endswith("/hooks/site/sitecustomize.py"):
        return ()
    return file if file.startswith(("/", "<")) else absolute(file), str(frame.f_lineno or 0), code.co_name


def note(kind: str, subject: str, number: int = 0) -> None:
    stack: list[str] = []
    frame: FrameType | None = get_frame()
    while frame and len(stack) < 3 * MAX_FRAMES:
        stack += describe(frame)
        frame = frame.f_back
    if stack:
        pwrite(NOTES_FD, "\0".join((kind, subject[:4096], str(number), *stack)).encode(ENCODING, "surrogateescape"), 0)


def on_open(path: "Any", _mode: object, flags: int) -> None:
    if isinstance(path, int):
        return
    path = as_text(path)
    if flags & WRITE_FLAGS:
        on_change(path)
    elif path.startswith("/proc/1/"):
        note("memory", path)
    status = stat(path)
    if (status.st_dev, status.st_ino) in decoys:
        note("decoy", str(status.st_dev), status.st_ino)


def on_change(path: "Any", *_: object) -> None:
    if not isinstance(path, int):
        path = absolute(as_text(path))
        if (path + "/").startswith(sensitive) or path in above_sensitive:
            note("write", path)


def on_rename(source: object, destination: object, *_: object) -> None:
    on_change(source)
    on_change(destination)


def is_local(host: str) -> bool:
    return host in ("", "localhost", "::1", "0.0.0.0") or host.startswith("127.0.")


def on_connect(_socket: object, address: object) -> None:
    if isinstance(address, tuple) and isinstance(address[1], int):
        host = as_text(address[0])
        if address[1] in (proxy_port, 53) or not is_local(host):
            note("connect", host, address[1])


def on_lookup(host: object, *_: object) -> None:
    if host and not is_local(name := as_text(host)):
        note("lookup", name)


def on_socket(*_: object) -> None:
    """`connect` looks a name up before it raises its event, and raises none if that fails."""
    frame: FrameType | None = get_frame()
    while frame and not describe(frame):
        if frame.f_code.co_name in ("create_connection", "accept", "socketpair"):
            return
        frame = frame.f_back
    if frame and not {"connect", "connect_ex", "sendto"}.isdisjoint(frame.f_code.co_names):
        note("socket", "")


def on_spawn(_program: object, argv: "Any", *_: object) -> None:
    note("spawn", as_text(argv[-1] if isinstance(argv, (list, tuple)) else argv))


def on_kill(pid: int, number: int) -> None:
    if pid in (1, -1) and number:
        note("tamper", "")


HANDLERS: "dict[str, Callable[..., object]]" = {
    "ci.is_hooked": lambda answers: answers.append(True),  # asked before loading this file
    "open": on_open,
    "os.kill": on_kill,
    "os.rename": on_rename,
    "os.system": lambda command: on_spawn(None, command),
    "socket.__new__": on_socket,
    **dict.fromkeys(("os.link", "os.symlink"), lambda _source, destination, *_: on_change(destination)),
    **dict.fromkeys(("os.chmod", "os.remove", "os.truncate", "shutil.rmtree"), on_change),
    **dict.fromkeys(("os.exec", "os.posix_spawn", "subprocess.Popen"), on_spawn),
    **dict.fromkeys(("socket.connect", "socket.sendmsg", "socket.sendto"), on_connect),
    **dict.fromkeys(("socket.getaddrinfo", "socket.gethostbyaddr", "socket.gethostbyname"), on_lookup),
}


def hook(event: str, args: "tuple[object, ...]") -> None:
    if event in HANDLERS:
        try:
            HANDLERS[event](*args)
        except Exception as error:
            # An error of ours must not break the program, and one from its own signal handler must reach it.
            trace = error.__traceback__
            while trace and trace.tb_next:
                trace = trace.tb_next
            if trace and trace.tb_frame.f_globals is not HERE:
                raise


try:
    briefing = as_text(pread(NOTES_FD, 2**16, 0)).split("\0")
except OSError:
    pass  # no supervisor is listening
else:
    proxy_port = int(briefing[0])
    decoys = {tuple(map(int, inode.split(":"))) for inode in briefing[1].split()}
    sensitive = tuple(path + "/" for path in briefing[2:])
    above_sensitive = {path.rsplit("/", up)[0] for path in briefing[2:] for up in (1, 2, 3)}
    sys.addaudithook(hook)
