"""Runs a project's own commands with the tools that a scan chose. A stranger's code runs only in a box."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from cujo_sandbox.steps import Code, Step
from cujo_sandbox.tools.tool import Tool
from cujo_service.scan.planning.shells import layered
from cujo_service.settings import load_settings


@contextmanager
def open_sandbox() -> Iterator[Sandbox]:
    with Sandbox.open("bubblewrap", Options(tool_store=load_settings().box.tool_store)) as sandbox:
        yield sandbox


def tools_named(sandbox: Sandbox, versions: Mapping[str, str]) -> list[Tool]:
    tools = []
    for name, version in versions.items():
        own = [tool for tool in sandbox.tools.at_hand(name) if tool.version == version]
        tools.append(own[0] if own else sandbox.tools.get(name, version))
    return tools


@contextmanager
def bare_box(sandbox: Sandbox, code: Code, tools: list[Tool]) -> Iterator[Callable[[str], float]]:
    """Give what runs a command, with no kernel witness or Node hook, and returns its seconds."""
    path = ":".join([*(folder for tool in tools for folder in tool.path), "${PATH}"])
    env = layered(*(tool.variables for tool in tools), {"PATH": path, "NODE_OPTIONS": ""})
    with sandbox.turn(code, run_id="bench", tools=tools) as turn:

        def run(command: str) -> float:
            report = turn.run(Step("bare", command, 900, env=env, kernel_witness=False))
            assert report.ok, report.output
            return report.seconds

        yield run
