"""The loop: the model asks for tools, the host calls them through MCP, and the budget decides when it is over."""

import logging
import time
from collections.abc import Callable
from threading import Event
from typing import Any, NamedTuple

import anthropic
import anyio
from anthropic.types import Message, Usage
from mcp import Client
from pydantic import ValidationError

from cujo_service.redact import redact
from cujo_service.review.model import prompt
from cujo_service.review.model.budget import Budget, GaveUpError
from cujo_service.review.tools.server import ToolServer, text_of
from cujo_service.settings.model import ModelSettings
from cujo_service.settings.urls import is_confidential
from cujo_service.text import one_line

MAX_REPEATS = 2  # in one conversation
_POLL_SECONDS = 0.5
_MAX_BELIEVABLE_TOKENS = 10**7
_NEVER_SENT = ("ConnectError", "ConnectTimeout")  # by name, because the SDK chooses its own HTTP library
_HINTS = {401: "; check CUJO_MODEL_API_KEY", 404: "; check CUJO_MODEL_NAME and CUJO_MODEL_BASE_URL"}

logger = logging.getLogger(__name__)


class _Fault(NamedTuple):
    reason: str
    nudge: str = ""  # what to tell the model, if another try may help


def _fault_of(reply: Message) -> _Fault | None:
    match reply.stop_reason:
        case "tool_use" | "end_turn":
            says = any(each.type == "tool_use" or (each.type == "text" and each.text.strip()) for each in reply.content)
            return None if says else _Fault("the model's reply was empty", prompt.EMPTY)
        case "max_tokens":
            return _Fault("the reply was cut off (max_tokens); raise CUJO_MODEL_MAX_REPLY_TOKENS", prompt.CUT_OFF)
        case "schema_enforcement_failed":
            return _Fault("the model could not fit a tool's schema (schema_enforcement_failed)", prompt.MALFORMED)
        case "refusal":
            return _Fault("the model declined to look at this change (refusal)")
    return _Fault(f"the model stopped early ({reply.stop_reason})")


class Conversation:
    """The history only grows and replies go back unchanged: the API refuses edited thinking, and the cache needs it."""

    def __init__(self, settings: ModelSettings, budget: Budget, system: str, opening: str) -> None:
        self._settings, self._budget = settings, budget
        self._messages: list[dict[str, Any]] = [{"role": "user", "content": opening}]
        self._repeats = 0
        self._request: dict[str, Any] = {"system": system, "messages": self._messages}

    def run(
        self, server: ToolServer, stop: Event, cancelled: Callable[[], bool], finished: Callable[[], bool] | None
    ) -> str:
        """Go on until `finished` says so or, without it, until the model answers. Returns its last words.

        `stop` is set when it ends for any reason, so that no tool is left running in its thread.
        """
        try:
            return anyio.run(self._watched, server, stop, cancelled, finished)
        except* GaveUpError as group:  # task groups wrap it, once each
            error: BaseException = group
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            raise error from None

    async def _watched(
        self, server: ToolServer, stop: Event, cancelled: Callable[[], bool], finished: Callable[[], bool] | None
    ) -> str:
        assert self._settings.api_key
        api = anthropic.AsyncAnthropic(
            api_key=self._settings.api_key.get_secret_value(),
            base_url=str(self._settings.base_url) if self._settings.base_url else None,
            timeout=self._settings.max_seconds,
            middleware=[self._pay],
        )
        if not is_confidential(str(api.base_url)):  # with no setting of ours, the SDK follows its own variable
            raise GaveUpError("ANTHROPIC_BASE_URL would send the key in the clear; use https")
        async with api, Client(server) as tools, anyio.create_task_group() as group:
            group.start_soon(self._watch, stop, cancelled)
            words = await self._converse(api, tools, finished)
            group.cancel_scope.cancel()
        return words

    async def _watch(self, stop: Event, cancelled: Callable[[], bool]) -> None:
        deadline = time.monotonic() + self._settings.max_seconds
        try:
            while not cancelled():
                if time.monotonic() > deadline:
                    raise GaveUpError("the budget of time is spent")
                await anyio.sleep(_POLL_SECONDS)
            raise GaveUpError("the run was cancelled")
        finally:
            stop.set()

    async def _converse(self, api: anthropic.AsyncAnthropic, tools: Client, finished: Callable[[], bool] | None) -> str:
        self._request["tools"] = [
            {
                "name": tool.name,
                "description": tool.description,
                "input_schema": anthropic.transform_schema(tool.input_schema),
                "strict": True,
            }
            for tool in (await tools.list_tools()).tools
        ]
        reminded = False
        while True:
            reply = await self._ask(api)
            content: list[dict[str, Any]] = []
            for call in (block for block in reply.content if block.type == "tool_use"):
                self._budget.spend_call()
                result = await tools.call_tool(call.name, call.input)
                if finished and finished():
                    return ""
                answer = {"tool_use_id": call.id, "content": text_of(result), "is_error": result.is_error}
                content.append({"type": "tool_result", **answer})
            if not content:
                if finished is None:
                    return "\n".join(block.text for block in reply.content if block.type == "text")
                # Current models refuse a forced `tool_choice`, so a turn can end without the call.
                if reminded:
                    raise GaveUpError("the model did not post a review")
                reminded = True
                content.append({"type": "text", "text": prompt.REMINDER})
            elif self._budget.nearly_spent:
                content.append({"type": "text", "text": prompt.HURRY})
            self._messages.append({"role": "user", "content": content})

    async def _ask(self, api: anthropic.AsyncAnthropic) -> Message:
        """A spoilt reply never enters the history: a call in it may be cut short, and must not run."""
        while True:
            reply, blocks = await self._send(api)
            if not (fault := _fault_of(reply)):
                self._messages.append({"role": "assistant", "content": blocks})
                return reply
            if not fault.nudge or self._repeats == MAX_REPEATS:
                raise GaveUpError(fault.reason)
            logger.warning("Asking the model again: %s.", fault.reason)
            self._repeats += 1
            said = self._messages[-1]["content"]
            said = [{"type": "text", "text": said}] if isinstance(said, str) else said
            self._messages[-1] = {"role": "user", "content": [*said, {"type": "text", "text": fault.nudge}]}

    async def _send(self, api: anthropic.AsyncAnthropic) -> tuple[Message, object]:
        """Also gives the content as it came."""
        try:
            response = await api.messages.with_raw_response.create(
                model=self._settings.name,
                max_tokens=self._settings.max_reply_tokens,
                cache_control={"type": "ephemeral"},
                **self._request,
            )
            raw = await response.json()
            # The SDK does not validate replies. Usage is left out of it, because a reply is good without.
            reply = Message.model_validate({**raw, "usage": Usage(input_tokens=0, output_tokens=0)})
        except anthropic.APIStatusError as error:
            # The API's own words are for the operator. The reason below may be posted on a pull request.
            logger.warning("The model's API said: %s", one_line(redact(error.message)))
            raise GaveUpError(f"the API answered {error.status_code}{_HINTS.get(error.status_code, '')}") from error
        except anthropic.APIError as error:
            raise GaveUpError("the API could not be reached") from error
        except (ValueError, TypeError) as error:
            raise GaveUpError("the reply was not a message") from error
        return reply, raw["content"]

    async def _pay(
        self, request: anthropic.APIRequest, send: anthropic.AsyncCallNext
    ) -> anthropic.AsyncAPIResponse[Any]:
        """Runs for each of the SDK's tries, since the API bills for one whose answer was lost."""
        with self._budget.paying_for(self._request) as bill:
            try:
                response = await send(request)
            except anthropic.APIConnectionError as error:
                if type(error.__cause__).__name__ in _NEVER_SENT:
                    bill.tokens = 0
                raise
            if response.http_response.is_success:
                bill.tokens = _reported_tokens(await response.json()) or bill.tokens
            else:
                bill.tokens = 0  # the API bills nothing for a request that it turns down
            return response


def _reported_tokens(reply: Any) -> int | None:
    try:
        usage = Usage.model_validate(reply["usage"])
    except (ValidationError, KeyError):
        return None
    cached = (usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0)
    counts = (usage.input_tokens, usage.output_tokens, *cached)
    believable = min(counts) >= 0 and 0 < usage.output_tokens < sum(counts) < _MAX_BELIEVABLE_TOKENS
    return sum(counts) if believable else None
