"""Notifications and the board."""

from contextlib import closing, suppress
from threading import Event
from typing import Annotated

import typer

from cujo_service.cli.startup import settings_with_logging

app = typer.Typer()
notify = typer.Typer(help="Check Discord, the signed webhook and the trace collector.", no_args_is_help=True)
app.add_typer(notify, name="notify")


@notify.command()
def test() -> None:
    """Send a test message to every recipient. Exits with 1 if any does not take it."""
    from cujo_service.errors import CujoError
    from cujo_service.notify.errors import DeliveryError
    from cujo_service.notify.self_test import checks
    from cujo_service.redact import redact
    from cujo_service.store.database import Database
    from cujo_service.text import one_line

    settings = settings_with_logging()
    with closing(Database.open(settings)) as db:
        found = list(checks(db, settings))
    if not found:
        raise CujoError("There is nobody to notify. Set CUJO_DISCORD_WEBHOOK_URL, or see docs/notifications.md.")
    status = 0
    for name, check in found:
        try:
            check()
            print(f"ok      {name}")
        except Exception as error:  # noqa: BLE001 (one odd recipient must not keep the others from being tried)
            odd = "" if isinstance(error, DeliveryError) else f"Check its address and token. {type(error).__name__}: "
            print(f"FAILED  {name}: {odd}{one_line(redact(str(error)))}")
            status = 1
    raise typer.Exit(status)


@app.command()
def board(
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="In place of CUJO_BOARD_PORT.")] = None,
) -> None:
    """Serve the board without the App. It has the list of runs, their pages and the metrics."""
    from cujo_service.store.database import Database
    from cujo_service.web.server import running_board

    settings = settings_with_logging()
    options = settings.board if port is None else settings.board.model_copy(update={"port": port})
    with closing(Database.open(settings)) as db, running_board(options, db) as url, suppress(KeyboardInterrupt):
        print(f"The board is at {url}", flush=True)
        Event().wait()
