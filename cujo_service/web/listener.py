"""Serves an application from a thread."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from cujo_service.errors import CujoError

STOP_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise CujoError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another address.") from None


@contextmanager
def answering(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = Thread(target=copy_context().run, args=(server.run, [listener]), name="listener")
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
