"""The MCP server. Every call is checked on the way in, and redacted, bounded and logged on the way out."""

import inspect
import json
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations

from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.text import clip, one_line

MAX_RESULT_CHARS = 12_000

Tool = Callable[..., str]
Record = Callable[..., object]  # takes the facts of one call as keywords


class ToolServer(MCPServer[None]):
    def __init__(self, reads: Sequence[Tool], writes: Sequence[Tool], record: Record | None = None) -> None:
        super().__init__("cujo", log_level=None)
        self._record = record
        self._parameters = {tool.__name__: inspect.signature(tool).parameters for tool in (*reads, *writes)}
        for tool in (*reads, *writes):
            marks = ToolAnnotations(read_only_hint=tool in reads, destructive_hint=False)
            self.add_tool(_guarded(tool), description=inspect.getdoc(tool), annotations=marks, structured_output=False)

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        outcome, failed = "interrupted", True
        try:
            # The SDK would drop these in silence, and let the caller believe that `event="APPROVE"` was taken.
            if name in self._parameters and (unknown := arguments.keys() - self._parameters[name]):
                raise ToolError(f"{name} has no argument {one_line(', '.join(sorted(unknown)), 100)}.")
            result = await super().call_tool(name, arguments, context)
            outcome, failed = text_of(result), False
            return result
        except ToolError as error:
            outcome = _bounded(str(error))
            error.args = (outcome,)
            raise
        finally:
            if self._record:
                # As one text, which the log clips, so that huge arguments cannot crowd out the other facts.
                given = json.dumps(arguments, ensure_ascii=False)
                self._record(tool=clip(name, 100), arguments=given, refused=failed, outcome=clip(outcome, 200))


def text_of(result: CallToolResult | InputRequiredResult) -> str:
    content = result.content if isinstance(result, CallToolResult) else ()
    return "".join(part.text for part in content if isinstance(part, TextContent))


def _guarded(tool: Tool) -> Tool:
    @wraps(tool)
    def call(**arguments: object) -> str:
        try:
            return _bounded(tool(**arguments))
        except CujoError as error:  # the SDK keeps the text of any other exception from the caller
            raise ToolError(str(error)) from error

    return call


def _bounded(text: str) -> str:
    return clip(redact(text), MAX_RESULT_CHARS)
