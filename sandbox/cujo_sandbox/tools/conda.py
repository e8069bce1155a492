"""The program that talks to conda-forge. It has a process of its own, which can be stopped and gives its memory back.

It takes JSON in CUJO_REQUEST, prints a line for each version or step of progress, and runs no package's code.
"""

import asyncio
import json
import os
import platform
import re
import sys
from itertools import count
from pathlib import Path
from typing import Any

from rattler import (
    BuildString,
    Gateway,
    GenericVirtualPackage,
    PackageName,
    RepoDataRecord,
    Subdir,
    Version,
    install,
    solve,
)
from rattler.exceptions import SolverError

from cujo_sandbox.tools.catalogue import TOOLS, ToolSource
from cujo_sandbox.tools.finishing import finish
from cujo_sandbox.tools.tool import TELL_SECONDS

_PLATFORMS = [Subdir("linux-aarch64" if platform.machine() in ("aarch64", "arm64") else "linux-64"), Subdir("noarch")]
# The oldest system that a box can be. The host's own says nothing about an image.
_SYSTEM = {"__glibc": "2.34", "__linux": "5.14", "__unix": "0"}
# A box has the system's compilers, which find the system's libraries.
_COMPILERS = re.compile(r"(gcc|gxx|gfortran|binutils|ld|sysroot|kernel-headers)(_impl)?(_linux-\w+)?")
_FREE_THREADED_OR_DEBUG = re.compile(r"_cp\d+t$|debug|pypy|graalpy")


async def versions(channel: str, recipe: ToolSource) -> set[str]:
    found = await Gateway().query([channel], _PLATFORMS, recipe.packages, recursive=False)
    records = [record for records in found for record in records if _is_ordinary(record)]
    of_each = ({str(each.version) for each in records if each.name.normalized == name} for name in recipe.packages)
    return set.intersection(*of_each)


def _is_ordinary(record: RepoDataRecord) -> bool:
    is_final = re.fullmatch(r"[\d._]+[a-z]?", str(record.version)) is not None
    return is_final and not _FREE_THREADED_OR_DEBUG.search(str(record.build))


async def fetch(channel: str, name: str, version: str, folder: Path, prefix: str) -> None:
    """`prefix` is where a box will see `folder`."""
    recipe = TOOLS[name]
    wanted = [f"{package} =={version}" for package in recipe.packages]
    if name == "python":
        major, minor, *_ = version.split(".")
        wanted.append(f"python_abi {major}.{minor}.* *_cp{major}{minor}")  # with the GIL
    system = [
        GenericVirtualPackage(PackageName(key), Version(value), BuildString("0")) for key, value in _SYSTEM.items()
    ]
    solved = await solve([channel], [*wanted, *recipe.extras], platforms=_PLATFORMS, virtual_packages=system)
    records = _needed(
        [record for record in solved if record.name.normalized not in recipe.without],
        [*recipe.packages, *recipe.extras],
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"Downloading {name} {version} ({megabytes:.0f} MB)", flush=True)
    ticking = asyncio.create_task(_tell_of_download(f"{name} {version}"))
    await install(
        records,
        folder,
        platform=_PLATFORMS[0],
        execute_link_scripts=False,
        show_progress=False,
        alternative_target_prefix=prefix,
    )
    ticking.cancel()
    finish(name, folder, prefix)


def _needed(solved: list[RepoDataRecord], roots: list[str]) -> list[RepoDataRecord]:
    """Without conda's compilers, and what only they need."""
    unvisited = {record.name.normalized: record for record in solved}
    needed = []
    while roots:
        name = roots.pop()
        if not _COMPILERS.fullmatch(name) and (record := unvisited.pop(name, None)):
            needed.append(record)
            roots += (re.split(r"[\s\[<>=!]", dependency)[0] for dependency in record.depends)
    return needed


async def _tell_of_download(what: str) -> None:
    """Prints a line every few seconds. A scan notices that it was cancelled only when it hears one."""
    for seconds in count(TELL_SECONDS, TELL_SECONDS):
        await asyncio.sleep(TELL_SECONDS)
        print(f"Still downloading {what} ({seconds} s)", flush=True)


async def main(request: dict[str, Any]) -> None:
    channel, name = request["channel"], request["name"]
    if "version" in request:
        await fetch(channel, name, request["version"], Path(request["folder"]), request["prefix"])
    else:
        print(*await versions(channel, TOOLS[name]), sep="\n", flush=True)


if __name__ == "__main__":
    os.umask(0o022)
    status = 1
    try:
        asyncio.run(main(json.loads(os.environ["CUJO_REQUEST"])))
        status = 0
    except SolverError:
        print("the channel has no such version that runs in a box", file=sys.stderr, flush=True)
    except Exception as error:  # noqa: BLE001 (rattler's errors share no base class)
        print(error, file=sys.stderr, flush=True)
    os._exit(status)  # rattler's threads can crash an interpreter that is shutting down
