"""Stands for the runner's own process: it starts one step, and meanwhile holds the job's secrets in its memory.

It tells the sensors if anything opens or reads that memory. The supervisor opens it too, at each trapped call, so this
makes none between setting its watch and telling.
"""

import contextlib
import ctypes
import json
import mmap
import os
import select
import sys
import time

NOTES_FD = 0x7FFFC1C1
PR_SET_NAME, PR_SET_PTRACER, IN_OPEN = 15, 0x59616D61, 0x20
CUT_OFF = 124
LOOK_SECONDS = 0.02

libc = ctypes.CDLL(None)


class MemoryWatch:
    """Sees an open of this process's `mem` file, and any other way of reading by a page that nothing else touches."""

    def __init__(self) -> None:
        self._page = mmap.mmap(-1, mmap.PAGESIZE, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        with contextlib.suppress(OSError):  # a kernel that has no huge pages
            self._page.madvise(mmap.MADV_NOHUGEPAGE)
        self._address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(self._page)))
        self._opens = libc.inotify_init1(os.O_CLOEXEC)
        pid = os.getpid()
        for path in (f"/proc/{pid}/mem", f"/proc/{pid}/task/{pid}/mem"):
            libc.inotify_add_watch(self._opens, path.encode(), IN_OPEN)

    def is_tripped(self, seconds: float) -> bool:
        was_opened = bool(select.select([self._opens] if self._opens >= 0 else [], [], [], seconds)[0])
        is_present = ctypes.c_ubyte()
        libc.mincore(self._address, ctypes.c_size_t(mmap.PAGESIZE), ctypes.byref(is_present))
        return was_opened or bool(is_present.value & 1)


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        orders = json.load(file)
    os.unlink(sys.argv[1])
    libc.prctl(PR_SET_NAME, b"Runner.Worker")
    # On a runner, `sudo` gives any step this right.
    libc.prctl(PR_SET_PTRACER, ctypes.c_long(-1), 0, 0, 0)
    variables = {name: {"value": value, "isSecret": True} for name, value in orders["secrets"].items()}
    message = json.dumps(variables, separators=(",", ":"))
    orders["held"] = message, message.encode("utf-16-le")
    watch, has_told = MemoryWatch(), False
    step = os.posix_spawnp("bash", ["bash", orders["script"]], os.environ | orders["env"])
    deadline = time.monotonic() + orders["seconds"]
    while True:
        ended, status = os.waitpid(step, os.WNOHANG)
        if has_told:
            time.sleep(LOOK_SECONDS)
        elif has_told := watch.is_tripped(0 if ended else LOOK_SECONDS):
            os.pwrite(NOTES_FD, b"runner\0\0" + b"0", 0)
        if ended or time.monotonic() > deadline:
            os._exit(os.waitstatus_to_exitcode(status) & 0xFF if ended else CUT_OFF)


if __name__ == "__main__":
    main()
