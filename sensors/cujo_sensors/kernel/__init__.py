"""Watches system calls, and reads what the kernel tells of processes."""

import contextlib

with contextlib.suppress(ImportError):  # in a box
    from cujo_aliases import moved_names

    __getattr__ = moved_names(__name__)
