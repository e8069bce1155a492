"""Arguments that several commands take."""

from typing import Annotated

import typer


def name(value: str | None) -> str | None:
    """An unset shell variable must not match every run, and a database takes only UTF-8."""
    if value is not None and (not value.strip() or value.encode(errors="replace").decode() != value):
        raise typer.BadParameter("it is empty, or is not UTF-8 text.")
    return value


RunId = Annotated[str, typer.Argument(metavar="RUN", callback=name, help="A run's id, or the start of it.")]
AnyRepository = Annotated[str | None, typer.Argument(metavar="OWNER/REPO", callback=name, help="Default: every one.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
