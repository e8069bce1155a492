"""The Messages API on loopback. It plays a script, and refuses the requests that the real one refuses."""

import hashlib
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

KEY = "sk-ant-api03-stand-in-0123456789abcdef"
MODELS = {"claude-opus-5-6", "claude-sonnet-5-6", "claude-fable-5-2", "claude-haiku-5-5"}
FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "cache_control", "output_config"}
# What a strict tool's schema may hold.
KEYWORDS = {"type", "properties", "required", "additionalProperties", "items", "minItems", "enum", "const", "anyOf"}
KEYWORDS |= {"allOf", "$ref", "$defs", "description", "title", "default", "format", "pattern"}


@dataclass
class Reply:
    """A turn of the model. `changes` overrides fields of the message."""

    blocks: list
    changes: dict = field(default_factory=dict)


@dataclass
class Raw:
    status: int
    body: bytes = b'{"type": "error", "error": {"type": "api_error", "message": "Scripted"}}'


HANG = object()  # no answer until the server closes
LOST = object()  # the request is taken, and the connection is dropped


def call(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def turn(*blocks, **changes):
    return Reply([{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks], changes)


class InvalidRequestError(Exception):
    pass


def require(condition, message):
    if not condition:
        raise InvalidRequestError(message)


class Messages:
    def __init__(self):
        self.url = ""
        self.requests = []
        self.violations = []
        self.billed = 0
        self.closed = Event()
        self._script = iter(())
        self._signed = {}

    def play(self, script):
        """Any iterable of `turn`, `Raw`, `HANG` and `LOST`."""
        self._script = iter(script)

    def results(self):
        """What the tools returned in the latest conversation, as (is_error, text)."""
        blocks = (block for message in self.requests[-1]["messages"] for block in _blocks(message))
        return [(block["is_error"], block["content"]) for block in blocks if block["type"] == "tool_result"]

    def answer(self, path, headers, body):
        if headers.get("authorization") != f"Bearer {KEY}":
            return _error(401, "authentication_error", "invalid key")
        request = json.loads(body)
        self.requests.append(request)
        try:
            require(path == "/v1/messages" and headers.get("anthropic-version"), "wrong path or no anthropic-version")
            self._check(request)
            step = next(self._script, None)
            require(step, "the script has ended")
        except InvalidRequestError as error:
            self.violations.append(str(error))
            return _error(400, "invalid_request_error", str(error))
        if step is HANG:
            self.closed.wait()
            return Raw(504)
        if step is LOST:
            return None
        return step if isinstance(step, Raw) else Raw(200, json.dumps(self._message(request, step)).encode())

    def _check(self, request):
        require(request.keys() <= FIELDS, f"extra inputs are not permitted: {request.keys() - FIELDS}")
        require(request["model"] in MODELS and request["max_tokens"] > 0, "model or max_tokens")
        require(request.get("tool_choice", {"type": "auto"})["type"] in ("auto", "none"), "forced tool_choice")
        _check_tools(request.get("tools", []))
        messages, waiting = request["messages"], []
        require(messages[-1]["role"] == "user", "the conversation must end with a user message")
        for index, message in enumerate(messages):
            blocks = _blocks(message)
            require(message["role"] == ("user", "assistant")[index % 2], f"messages.{index}: wrong role")
            require(blocks, f"messages.{index}: empty content")
            require(all(b["text"].strip() for b in blocks if b["type"] == "text"), f"messages.{index}: empty text")
            answers = [block.get("tool_use_id") for block in blocks]
            require(
                set(answers[: len(waiting)]) == set(waiting) and not any(answers[len(waiting) :]),
                f"messages.{index}: must begin with one tool_result for each tool_use, and hold no other",
            )
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            if message["role"] == "assistant":
                require(blocks in self._signed.get(_signature(request, index), ()), f"messages.{index}: was modified")

    def _message(self, request, reply):
        signature = _signature(request, len(request["messages"]))
        content = [{"type": "thinking", "thinking": "", "signature": signature}]
        for index, block in enumerate(reply.blocks):
            content.append({**block, "id": f"toolu_{signature[:12]}{index}"} if block["type"] == "tool_use" else block)
        self._signed.setdefault(signature, []).append(content)
        sent = len(json.dumps(request)) // 4
        continued = len(request["messages"]) > 1 and "cache_control" in request
        cached = len(json.dumps({**request, "messages": request["messages"][:-2]})) // 4 if continued else 0
        usage = {"input_tokens": 3, "cache_read_input_tokens": cached, "cache_creation_input_tokens": sent - cached}
        usage["output_tokens"] = len(json.dumps(content)) // 4
        self.billed += sum(usage.values())
        return {
            "id": f"msg_{signature[:12]}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn",
            "stop_sequence": None,
            "usage": usage,
            **reply.changes,
        }


def _error(status, kind, message):
    return Raw(status, json.dumps({"type": "error", "error": {"type": kind, "message": message}}).encode())


def _blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _signature(request, length):
    """Thinking is bound to all that came before it."""
    prefix = [request.get("system"), request.get("tools"), request["messages"][:length]]
    return hashlib.sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()


def _check_tools(tools):
    require(len({tool["name"] for tool in tools}) == len(tools), "tool names must be unique")
    for tool in tools:
        require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]), "tool name")
        require(tool["input_schema"]["type"] == "object", "input_schema must be an object")
        if tool.get("strict"):
            _check_schema(tool["input_schema"], tool["input_schema"].get("$defs", {}), ())


def _check_schema(schema, definitions, within):
    require(schema.keys() <= KEYWORDS, f"strict schemas do not support {schema.keys() - KEYWORDS}")
    require(schema.get("minItems", 0) <= 1, "minItems above 1 is not supported")
    require(schema.get("type") != "object" or schema.get("additionalProperties") is False, "additionalProperties")
    if name := schema.get("$ref", "").removeprefix("#/$defs/"):
        require(name not in within, "recursive schemas are not supported")
        _check_schema(definitions[name], definitions, (*within, name))
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *schema.get("allOf", ())]
    for child in filter(None, [*children, schema.get("items")]):
        _check_schema(child, definitions, within)


@contextmanager
def running_messages():
    """Fails on exit if any request broke a rule: the host would otherwise take that for an outage."""
    messages = Messages()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = messages.answer(self.path, self.headers, self.rfile.read(int(self.headers["content-length"])))
            if reply is None or messages.closed.is_set():
                return
            self.send_response(reply.status)
            self.send_header("content-type", "application/json")
            self.send_header("retry-after-ms", "1")
            self.send_header("content-length", str(len(reply.body)))
            self.end_headers()
            self.wfile.write(reply.body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        messages.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield messages
        finally:
            messages.closed.set()
            server.shutdown()
    assert messages.violations == []
