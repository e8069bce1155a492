"""Runs the board on a listener of its own, so that exposing the webhook never exposes it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import structlog

from cujo_service.errors import CujoError
from cujo_service.settings import Settings
from cujo_service.settings.board import BoardSettings
from cujo_service.store.database import Database
from cujo_service.web.access import with_token
from cujo_service.web.board import create_board
from cujo_service.web.listener import answering, listen

log = structlog.get_logger()


@contextmanager
def running_board(settings: BoardSettings, database: Database) -> Iterator[str]:
    """Serves the board, and gives its address. The settings must come `with_token`."""
    with listen(settings.host, settings.port) as listener, answering(create_board(settings, database), listener):
        yield settings.address(listener.getsockname()[1])


@contextmanager
def serving_board(settings: Settings, database: Database) -> Iterator[None]:
    """For `cujo serve`, whose reviews must go on without a board."""
    with ExitStack() as stack:
        if settings.board.enabled:
            try:
                url = stack.enter_context(running_board(with_token(settings), database))
                log.info("board listening", url=url, to_sign_in="cujo board --link")
            except CujoError as error:
                log.warning("going on without the board; see CUJO_BOARD_PORT", cause=str(error))
        yield
