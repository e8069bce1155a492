"""The host's own tools, which a bubblewrap box can use as they are."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from cujo_sandbox.tools.catalogue import TOOLS
from cujo_sandbox.tools.probing import probe_script, probed_tools
from cujo_sandbox.tools.tool import Tool, printed_version, version_numbers
from cujo_sandbox.tools.toolchain import SYSTEM_PATH, Toolchain, find, in_system

PROBE_SECONDS = 20


def host_tools(name: str, toolchain: Toolchain) -> list[Tool]:
    """Best first."""
    if name == "python":
        found = (_python(program, folder) for program, folder in toolchain.pythons.items())
        return [tool for tool in found if tool]
    if name == "node":
        version = toolchain.node and _version("node", toolchain.node)
        return [Tool("node", version)] if version else []
    tools = probed_tools(_run("bash", "-c", probe_script([name])))
    for root in _roots(name):
        if version := _version(name, root / "bin" / TOOLS[name].probe[0]):
            tools.append(Tool(name, version, (f"{root}/bin",), mounts={} if in_system(root) else {str(root): root}))
    return sorted({tool.version: tool for tool in tools}.values(), key=lambda tool: version_numbers(tool.version))[::-1]


def _python(program: Path, folder: str) -> Tool | None:
    prefix = program.parent.parent
    header = prefix / "include" / program.name / "patchlevel.h"
    has_headers = header.exists()
    # Reading is quicker than asking.
    declared = has_headers and re.search(r'define PY_VERSION\s+"(.*)"', header.read_text())
    if not (version := printed_version(declared[1]) if declared else _version("python", program)):
        return None
    # pyenv builds without optimisation unless it is told otherwise.
    is_slow = prefix.parent.name == "versions" and not any(
        "--enable-optimizations" in path.read_text() for path in find(prefix, f"lib/{program.name}/_sysconfigdata*.py")
    )
    return Tool("python", version, (folder,), second_choice=is_slow or not has_headers)


def _roots(name: str) -> list[Path]:
    """Toolchains that keep all they need in one folder."""
    if name == "rust":
        return find(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup", "toolchains/*")
    if name == "go" and (program := shutil.which("go")) and os.path.isabs(program):
        root = Path(program).resolve().parent.parent
        return [root] if (root / "pkg/tool").is_dir() else []
    return []


def _version(name: str, program: Path) -> str | None:
    return printed_version(_run(str(program), *TOOLS[name].probe[1:]))


def _run(*command: str) -> str:
    # Not in the working folder, which may be the repository under review: Go and rustup read their settings there.
    try:
        return subprocess.check_output(
            command,
            cwd="/",
            env={"PATH": ":".join(SYSTEM_PATH)},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            errors="replace",
            timeout=PROBE_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
