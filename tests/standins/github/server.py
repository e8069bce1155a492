"""The HTTP side: routing, git, and the faults that a test can arrange."""

import base64
import json
import os
import re
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.standins.github import api
from tests.standins.github.api import RefusedError, Request


@dataclass
class Fault:
    """Meets the requests whose `METHOD path` matches, before they take effect or after."""

    pattern: str
    status: int | None  # None holds the request until it is released
    after: bool = False
    times: int = 1
    headers: dict = field(default_factory=dict)
    message: str = "Server Error"
    containing: str = ""  # in the request's body
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def strike(self):
        self.reached.set()
        if self.status is None:
            self.released.wait()
            raise ConnectionAbortedError
        raise RefusedError(self.status, self.message, self.headers)


class Server:
    def __init__(self, api_prefix):
        self.down = False  # connections are dropped
        self.page_size = 100
        self.requests = []  # `Request`s, each with the status that it got
        self.lock = threading.RLock()
        self._faults = []
        self._prefix = api_prefix
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.github = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.api_url = self.url + api_prefix

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.heal()
        self._http.shutdown()
        self._http.server_close()

    def fail(self, pattern, status=500, **options):
        self._faults.append(Fault(pattern, status, **options))
        return self._faults[-1]

    def hang(self, pattern, **options):
        return self.fail(pattern, None, **options)

    def heal(self):
        self.down = False
        while self._faults:
            self._faults.pop().released.set()

    def seen(self, pattern):
        return [request for request in self.requests if re.search(pattern, f"{request.method} {request.path}")]

    def answer(self, request):
        """Returns the status, the headers and the body."""
        if self.down:
            raise ConnectionAbortedError
        self.requests.append(request)
        fault = self._fault_for(request)
        try:
            if fault and not fault.after:
                fault.strike()
            answer = self._route(request)
            if fault:
                fault.strike()
        except RefusedError as refusal:
            answer = refusal.status, refusal.headers, json.dumps({"message": refusal.message}).encode()
        request.status = answer[0]
        return answer

    def _fault_for(self, request):
        with self.lock:
            for fault in self._faults:
                matches = re.search(fault.pattern, f"{request.method} {request.path}")
                if fault.times and matches and fault.containing.encode() in request.body:
                    fault.times -= 1
                    return fault
        return None

    def _route(self, request):
        if found := re.fullmatch(r"/([^/]+/[^/]+)\.git(/info/refs|/git-upload-pack)", request.path):
            return self._git(request, *found.groups())
        if request.path.endswith("/settings/apps/new"):
            return api.register_app(self, request)
        if not request.path.startswith(self._prefix):
            raise RefusedError(404, "Not Found")
        with self.lock:
            return api.dispatch(self, request, request.path.removeprefix(self._prefix))

    def _git(self, request, name, rest):
        repository = self.repositories.get(name.lower()) or self.moved(name)
        basic = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if not basic and (not repository or repository.private):
            raise RefusedError(401, "Repository not found.", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        api.authorize(self, basic.removeprefix("x-access-token:"), repository, "contents", "read")
        if self.moved(name):
            raise RefusedError(301, "Moved", {"Location": f"{repository.url}.git{rest}?{urlencode(request.query)}"})
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(repository.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "PATH_INFO": f"/.git{rest}",
            "QUERY_STRING": "service=git-upload-pack",
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=request.body, env=environment, capture_output=True)
        head, _, body = output.stdout.partition(b"\r\n\r\n")
        return 200, dict(BytesParser().parsebytes(head)), body


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        with suppress(ConnectionError):
            status, headers, content = self.server.github.answer(request)
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers, "Content-Length": len(content)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = respond  # noqa: N815

    def log_message(self, *_):
        pass
