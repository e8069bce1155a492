"""Stored runs, and a loopback server that records what is posted to it."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cujo_service.store.database import now
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import Run, RunState


def add_run(db, result=None, **fields):
    defaults = {"repository": "octo/parcel", "pull_number": 7, "title": "Trim labels", "author": "mona"}
    run = Run(**defaults | {"head_sha": "b" * 40} | fields)
    if result:
        run.started_at = run.started_at or now()
        run.finish(result)
    with db.begin() as session:
        session.add(run)
    return run


def advance(db, run, result=None):
    """Start the run or, given a result, finish it."""
    with db.begin() as session:
        stored = session.get_one(Run, run.id)
        if result:
            stored.finish(result)
        else:
            stored.state, stored.started_at = RunState.RUNNING, now()


def accept(db, run, accepter, reason):
    with db.begin() as session:
        session.add(Acceptance(run_id=run.id, accepter=accepter, reason=reason, cause="", audit_hash=""))


@contextmanager
def receiving():
    """The server has `url`, `posts` as (path, headers, body), and `answers`: the next (status, headers) to give."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            length = int(self.headers["Content-Length"])
            if len(body := self.rfile.read(length)) < length:
                return  # the sender was killed, and will send it again
            server.posts.append((self.path, self.headers, body))
            status, headers = server.answers.pop(0) if server.answers else (204, {})
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.posts, server.answers = f"http://127.0.0.1:{server.server_port}", [], []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
