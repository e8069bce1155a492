"""Runs the board on a listener of its own, so that exposing the webhook never exposes it."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import structlog
import uvicorn

from cujo_service.errors import CujoError
from cujo_service.settings import Settings
from cujo_service.settings.board import BoardSettings
from cujo_service.store.database import Database
from cujo_service.web.board import create_board

log = structlog.get_logger()


@contextmanager
def running_board(settings: BoardSettings, database: Database) -> Iterator[str]:
    """Serves from a thread, and gives the address."""
    is_v6 = ":" in settings.host
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=socket.AF_INET6 if is_v6 else socket.AF_INET
        )
    except OSError as error:
        raise CujoError(f"The board cannot listen: {error.strerror}. Set CUJO_BOARD_PORT to a free port.") from error
    app = create_board(settings, database)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, server_header=False, timeout_graceful_shutdown=2))
    thread = threading.Thread(target=server.run, args=([listener],), name="board", daemon=True)
    with listener:
        thread.start()
        try:
            yield f"http://{f'[{settings.host}]' if is_v6 else settings.host}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving_board(settings: Settings, database: Database) -> Iterator[None]:
    """For `cujo serve`, whose reviews must go on without a board."""
    with ExitStack() as stack:
        if settings.board.enabled:
            try:
                log.info("board listening", url=stack.enter_context(running_board(settings.board, database)))
            except CujoError as error:
                log.warning("going on without the board", cause=str(error))
        yield
