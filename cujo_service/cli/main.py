"""The `cujo` command."""

import io
import sys
import traceback
from typing import Annotated

import typer

from cujo_service.cli import authority, cache, looking, notify, review, sandbox, scan, service
from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.text import visible

app = typer.Typer(
    help="Review a pull request by running it in throwaway boxes.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (scan, looking, sandbox, cache, service, notify, review, authority):
    app.add_typer(group.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"cujo {version('cujo')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a report has characters that Latin-1 lacks
    try:
        app(prog_name="cujo")
    except (CujoError, OSError) as error:
        _fail(f"cujo: {error}")
    except Exception:  # noqa: BLE001 - Python's own exit code for a crash is 1, which would read as `block`
        _fail(traceback.format_exc())


def _fail(message: str) -> None:
    print(visible(redact(message)), file=sys.stderr)
    sys.exit(2)
