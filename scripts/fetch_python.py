"""Installs a Python from conda-forge, for a machine whose own is too old to run Cujo.

Usage: fetch_python.py VERSION PREFIX
"""

import asyncio
import runpy
import shutil
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

BYTECODE = Path(__file__).parents[1] / "sandbox/cujo_sandbox/tools/bytecode.py"


async def fetch(version: str, prefix: Path) -> None:
    shutil.rmtree(prefix, ignore_errors=True)  # what a cut-off download left
    records = await solve(["conda-forge"], [f"python {version}.*"], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, execute_link_scripts=False, show_progress=sys.stderr.isatty())
    runpy.run_path(str(BYTECODE))["restamp"](prefix)
    (prefix / ".complete").touch()


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1], Path(sys.argv[2])))
