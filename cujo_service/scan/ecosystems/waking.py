"""What an ecosystem gives a scan in order to have its code woken: the code's place in a box, and a driver for it.

An ecosystem without these is still scanned, and the result says that its code was not woken.
"""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources

from cujo_sensors.layout import SCRATCH
from cujo_service.scan.ecosystems.boxed.wake_worlds import BROWSER, WORLDS, Call

FOLDER = f"{SCRATCH}/wake"
_PACKAGE = "ci_wake"  # what `cujo_service.scan.ecosystems` is called in a box
_SHARED_MODULES = ("wake_meter", "wake_orders", "wake_pool", "wake_reach", "wake_task", "wake_worlds")


@dataclass(frozen=True)
class WakeTarget:
    """Some code in a box: a package, or the changed files of a project."""

    root: str
    package: str | None = None
    endings: tuple[str, ...] = ()  # of the files to look through, unless `lines` names them
    old: str = ""  # the root of another version; what both have is left asleep
    lines: Mapping[str, Sequence[int]] | None = None  # by path below the root; no lines stands for all
    sites: tuple[str, ...] = ()  # folders that the driver needs in order to find other code
    commands: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    world: str = ""  # the only platform that it is for
    version: str | None = None  # needed only where one project can hold two versions of a package
    is_source: bool = True  # False if its files only list what was compiled
    # The scan sets these two. With `only`, just those calls are made. `hosts` has patterns to look for in the code.
    only: tuple[Call, ...] = ()
    hosts: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Driver:
    """A program that is given a task. boxed/wake_pool.py says how, and boxed/wake_task.py helps one in Python."""

    command: tuple[str, ...]
    files: Mapping[str, str]
    env: Mapping[str, str] = field(default_factory=dict)
    worlds: tuple[str, ...] = tuple(world for world in WORLDS if world != BROWSER)  # that it can make code believe in
    files_a_task: int = 8  # at least; they share a process, and so what they load. 0 gives one task all the files
    load_seconds: int = 60  # of CPU time, to load or build one thing
    inherited: tuple[str, ...] = ("PATH",)  # the variables that it takes from the shell of the project that it wakes
    # A command to run first in the folder of a project that it wakes, where it can reach the registries.
    build: str = ""


def boxed_program(entry: str, *others: str, data: Collection[str] = ()) -> tuple[str, dict[str, str]]:
    """Return the path of a Python script that runs a module's `main`, and all the files that it needs in a box.

    Modules are named from this package, as in "boxed.wake_pool". They import each other by relative names. `data`
    has the paths, from this package, of other files that they read.
    """
    modules = {entry, *others, *(f"boxed.{name}" for name in _SHARED_MODULES)}
    paths = [module.split(".") for module in modules]
    folders = {"/".join((_PACKAGE, *path[:depth])) for path in paths for depth in range(len(path))}
    files = {f"{FOLDER}/{folder}/__init__.py": "" for folder in folders}
    names = (*(f"{'/'.join(path)}.py" for path in paths), *data)
    files |= {f"{FOLDER}/{_PACKAGE}/{name}": _source(name) for name in names}
    script = f"{FOLDER}/{entry.replace('.', '-')}.py"
    start = (
        f"import sys\n\nsys.path[0:0] = [{FOLDER!r}]\nfrom {_PACKAGE}.{entry} import main\n\ndel sys.path[0]\nmain()\n"
    )
    return script, files | {script: start}


@cache
def _source(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text()


def downloads(commands: Collection[str]) -> tuple[str, dict[str, str]]:
    """Return a command that runs these side by side, and the file that it needs. What fails is done without."""
    listing = f"{FOLDER}/downloads"
    command = f"xargs -0 -n 1 -P 6 sh -c <{shlex.quote(listing)} >/dev/null 2>&1; true"
    return command, {listing: "".join(f"{line}\0" for line in commands)}
