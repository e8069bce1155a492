"""Notifications and the board."""

from contextlib import ExitStack, closing, suppress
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
    link: Annotated[bool, typer.Option("--link", help="Only print a link that signs in to a running board.")] = False,
) -> None:
    """Serve the board without the App. It has the list of runs, their pages and the metrics."""
    from cujo_service.errors import CujoError
    from cujo_service.store.database import Database
    from cujo_service.web.access import sign_in_link, with_token
    from cujo_service.web.server import running_board

    settings = settings_with_logging()
    options = with_token(settings)
    if port is not None:
        options = options.model_copy(update={"port": port})
    if link:
        print(sign_in_link(options, options.url or options.address(options.port)))
        return
    with closing(Database.open(settings)) as db, ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            url = stack.enter_context(running_board(options, db))
        except CujoError as error:
            raise CujoError(f"{error} If a board is there already, `cujo board --link` signs you in.") from error
        print(f"The board is at {url}")
        print(f"For the next hour, this link signs you in: {sign_in_link(options, url)}", flush=True)
        Event().wait()
