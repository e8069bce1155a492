"""The `cujo` command."""

import sys

import typer

from cujo_service.cli import authority, notify, review, sandbox, scan, service
from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.text import visible

app = typer.Typer(
    help="Review a pull request by running it in throwaway boxes.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (scan, sandbox, service, notify, review, authority):
    app.add_typer(group.app)


def main() -> None:
    try:
        app(prog_name="cujo")
    except CujoError as error:
        print(f"cujo: {visible(redact(str(error)))}", file=sys.stderr)
        sys.exit(2)
