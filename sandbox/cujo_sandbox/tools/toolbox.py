"""Where a scan asks for tools."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

from cujo_sandbox.options import Options
from cujo_sandbox.tools import go_library, mysql_data
from cujo_sandbox.tools.catalogue import TOOLS
from cujo_sandbox.tools.channel import Channel
from cujo_sandbox.tools.store import Store
from cujo_sandbox.tools.tool import Tool, ToolError
from cujo_sensors.layout import TOOLS_ROOT

LISTING_LIFE_SECONDS = 3600
_HEAD_STARTS = (go_library, mysql_data)


class Toolbox:
    """Threads may share one."""

    def __init__(self, options: Options, folder: Path, own_tools: Callable[[str], list[Tool]]) -> None:
        self._store = Store(folder, Channel(options), options.tool_store_mb * 2**20)
        self._own_tools = own_tools
        self._listings: dict[str, tuple[float, list[str]]] = {}

    def at_hand(self, name: str) -> list[Tool]:
        """What needs no network, best first: the box's own, then the store's."""
        _check(name)
        return sorted([*self._own_tools(name), *self._store.held(name)], key=lambda tool: tool.second_choice)

    def obtainable(self, name: str) -> list[str]:
        """The final releases that conda-forge has, newest first."""
        _check(name)
        expiry, versions = self._listings.get(name, (0, []))
        if time.monotonic() >= expiry:
            versions = self._store.obtainable(name)
            self._listings[name] = time.monotonic() + LISTING_LIFE_SECONDS, versions
        return list(versions)

    def get(self, name: str, version: str, progress: Callable[[str], None] = lambda _: None) -> Tool:
        """From the store, which downloads it if need be."""
        _check(name)
        return self._store.get(name, version, progress)

    def prepare(self, tool: Tool, progress: Callable[[str], None] = lambda _: None) -> None:
        """Does once what each box would do with it. A box works without that, only slower."""
        for head_start in _HEAD_STARTS:
            if head_start.host_program(tool):
                with suppress(ToolError), self._store.using(tool) if tool.stored else nullcontext():
                    build = partial(head_start.build, tool, progress)
                    self._store.make(f"{head_start.ENTRY}-{tool.version}", build, progress)

    @contextmanager
    def mounted(self, tools: Sequence[Tool]) -> Iterator[dict[str, Path]]:
        """The mounts for a box, which stay on the disk meanwhile."""
        with ExitStack() as stack:
            mounts = {target: source for tool in tools for target, source in tool.mounts.items()}
            for tool in tools:
                if tool.stored:
                    stack.enter_context(self._store.using(tool))
                for entry in [f"{each.ENTRY}-{tool.version}" for each in _HEAD_STARTS if each.host_program(tool)]:
                    if folder := stack.enter_context(self._store.using_if_held(entry)):
                        mounts[f"{TOOLS_ROOT}/{entry}"] = folder
            yield mounts


def _check(name: str) -> None:
    if name not in TOOLS:
        raise ToolError(f"{name[:40]!r} is not a tool that Cujo can supply; it has {', '.join(sorted(TOOLS))}")
