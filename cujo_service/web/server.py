"""Runs the board on a listener of its own, so that exposing the webhook never exposes it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import structlog

from cujo_service.errors import CujoError
from cujo_service.settings import Settings
from cujo_service.settings.board import BoardSettings
from cujo_service.store.database import Database
from cujo_service.web.board import create_board
from cujo_service.web.listener import answering, listen

log = structlog.get_logger()


@contextmanager
def running_board(settings: BoardSettings, database: Database) -> Iterator[str]:
    """Gives the address."""
    with listen(settings.host, settings.port) as listener, answering(create_board(settings, database), listener):
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        yield f"http://{host}:{listener.getsockname()[1]}"


@contextmanager
def serving_board(settings: Settings, database: Database) -> Iterator[None]:
    """For `cujo serve`, whose reviews must go on without a board."""
    with ExitStack() as stack:
        if settings.board.enabled:
            try:
                log.info("board listening", url=stack.enter_context(running_board(settings.board, database)))
            except CujoError as error:
                log.warning("going on without the board; see CUJO_BOARD_PORT", cause=str(error))
        yield
