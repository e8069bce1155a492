"""Starts one package as the interpreter would, by its `.pth` files, and then imports its modules.

Usage: first_import.py PLAN, a JSON file with `sites` (its own first), `hooks`, `modules`, `tried` and `patience`.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import site
import sys
import threading
import time
import traceback
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec


def load(name: str, own_site: str) -> None:
    parts = name.split(".")
    for depth in range(1, len(parts)):
        # Installed together, a plugin's folder would be inside the package that it extends.
        parent = importlib.import_module(".".join(parts[:depth]))
        folder = os.path.join(own_site, *parts[:depth])
        if folder not in parent.__path__:
            parent.__path__ = [*parent.__path__, folder]
    module = importlib.import_module(name)
    # A name that the standard library or the box has taken, such as `sitecustomize`, is loaded by its file.
    if len(parts) == 1 and not str(getattr(module, "__file__", None) or own_site).startswith(own_site):
        spec = PathFinder.find_spec(name, [own_site])
        if spec and spec.loader:
            spec.loader.exec_module(module_from_spec(spec))


def wait(seconds: float, is_over: Callable[[], bool] = lambda: False) -> None:
    """Return once the process has worked or waited so long. Time in which it lacked a processor does not count."""
    began, lacked_before = time.monotonic(), seconds_without_a_processor()
    while not is_over() and time.monotonic() - began - (seconds_without_a_processor() - lacked_before) < seconds:
        time.sleep(0.05)


def end_after(seconds: float) -> None:
    wait(seconds)
    os._exit(0)


def seconds_without_a_processor() -> float:
    """Return the longest that any one thread has been ready to run and kept waiting."""
    longest = 0
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/schedstat") as file:
            longest = max(longest, int(file.read().split()[1]))
    return longest / 1e9


def main() -> None:
    plan_file = sys.argv.pop()
    with open(plan_file) as file:
        plan = json.load(file)
    own_site, *others = plan["sites"]
    # A package that ran earlier may have removed this one.
    if not os.listdir(own_site):
        return
    with open(plan["tried"], "w"):
        pass
    sys.path[:] = [*sys.path[1:], own_site, *others]
    for hook in plan["hooks"]:
        site.addpackage(own_site, hook, set())
    for name in plan["modules"]:
        try:
            load(name, own_site)
        except BaseException:  # noqa: BLE001 - one module's exit must not spare the next
            traceback.print_exc()
    # A program lives on after its imports, so their daemon threads get time to act, which this one would not give them.
    wait(plan["patience"], is_over=lambda: not any(thread.daemon for thread in threading.enumerate()))
    # Any other thread that the package leaves running would keep the interpreter from ending.
    threading.Thread(target=end_after, args=[plan["patience"]], daemon=True).start()


if __name__ == "__main__":
    main()
