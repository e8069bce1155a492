"""Finds the tools among a system's own programs. One script serves the host and an image."""

import shlex
from collections.abc import Iterable

from cujo_sandbox.tools.catalogue import TOOLS
from cujo_sandbox.tools.tool import Tool, printed_version

_FUNCTION = r"""probe() { [ -x "$(command -v "$3")" ] && echo "$1|$2|$("${@:3}" 2>&1 </dev/null | tr '\n' ' ')"; }"""


def probe_script(names: Iterable[str]) -> str:
    """For bash. It prints a tool's name, its folder if that is not on PATH, and what it says its version is."""
    lines = [_FUNCTION]
    for name in names:
        if probe := shlex.join(TOOLS[name].probe):
            lines.append(f"probe {name} '' {probe}")
            lines += (f'for at in {glob}; do probe {name} "$at" "$at"/{probe}; done' for glob in TOOLS[name].folders)
    return "\n".join([*lines, "true"])


def probed_tools(output: str) -> list[Tool]:
    rows = (line.split("|", 2) for line in output.splitlines() if line.count("|") >= 2)
    return [
        Tool(name, version, (folder,) if folder else ())
        for name, folder, printed in rows
        if (version := printed_version(printed))
    ]
