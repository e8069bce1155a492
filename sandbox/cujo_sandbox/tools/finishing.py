"""Makes an unpacked conda environment work in a box, without conda's compilers or activation scripts."""

import json
import os
import re
import stat
from pathlib import Path

from cujo_sandbox.tools.bytecode import restamp
from cujo_sandbox.tools.catalogue import TOOLS

PROGRAMS = "programs"


def programs_folder(name: str) -> str:
    # A virtual environment looks for its library beside the program that made it, so a link elsewhere would not do.
    return "bin" if name == "python" else PROGRAMS


def finish(name: str, folder: Path, prefix: str) -> None:
    if name == "python":
        _use_system_compilers(folder, prefix)
        restamp(folder)
    else:
        _link_programs(name, folder)
    if name == "ruby":
        _build_gems_with_system_compilers(folder)
    open_to_all(folder)


def _link_programs(name: str, folder: Path) -> None:
    """Only the tool's own go on PATH: `bin` also holds those of its dependencies, perhaps a Python."""
    recipe = TOOLS[name]
    (folder / PROGRAMS).mkdir()
    for path in folder.glob("conda-meta/*.json"):
        package = json.loads(path.read_bytes())
        if package["name"] in (*recipe.packages, *recipe.extras):
            for file in map(Path, package["files"]):
                if file.parent == Path("bin"):
                    (folder / PROGRAMS / file.name).symlink_to(".." / file)


def _use_system_compilers(folder: Path, prefix: str) -> None:
    for path in {path.resolve() for path in folder.glob("lib/python3*/_sysconfigdata_*.py")}:
        text = re.sub(rf"-B {re.escape(prefix)}/(share/python_)?compiler_compat", "", path.read_text())
        path.unlink()  # it may be a hard link into rattler's cache
        path.write_text(text)
        for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):
            compiled.unlink()


def _build_gems_with_system_compilers(folder: Path) -> None:
    """Take conda's prefix off the names of the compilers, and of the other programs that build an extension."""
    for path in folder.glob("lib/ruby/*/*/rbconfig.rb"):
        text = re.sub(r'(?<=\] = ")[^"\s]*-conda\w*-linux-gnu-', "", path.read_text())
        path.unlink()  # it may be a hard link into rattler's cache
        path.write_text(text)


def open_to_all(folder: Path) -> None:
    """The box's user is not the owner."""
    for path in (folder, *folder.rglob("*")):
        mode = path.lstat().st_mode
        wanted = mode | (0o555 if mode & stat.S_IXUSR else 0o444)
        if wanted != mode:
            os.chmod(path, wanted)
