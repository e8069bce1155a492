"""Keeps a long-running process from holding memory that it has freed.

glibc gives each new thread an arena of its own, up to eight for each core, and each stays as large as it ever was.
A scan starts a dozen threads. Another C library has neither call, and needs neither.
"""

import ctypes
import gc

_M_ARENA_MAX = -8
_ARENAS = 2  # Python's threads take turns anyway


def share_arenas() -> None:
    """Call it before the threads start."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, _ARENAS)


def give_back() -> None:
    """HTTP clients and sessions end in circles of references, which Python is slow to look for among old objects."""
    gc.collect()
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)
