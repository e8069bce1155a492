"""Arguments that several commands take."""

from typing import Annotated, Literal

import typer


def name(value: str | None) -> str | None:
    """An unset shell variable must not match every run, and a database takes only UTF-8."""
    if value is not None and (not value.strip() or value.encode(errors="replace").decode() != value):
        raise typer.BadParameter("it is empty, or is not UTF-8 text.")
    return value


RunId = Annotated[str, typer.Argument(metavar="RUN", callback=name, help="A run's id, or the start of it.")]
AnyRepository = Annotated[str | None, typer.Argument(metavar="OWNER/REPO", callback=name, help="Default: every one.")]
Target = Annotated[str, typer.Argument(help="A local repository, or the URL of a repository or pull request.")]
Base = Annotated[str | None, typer.Option(metavar="REF", help="Default: the default branch.")]
Head = Annotated[str | None, typer.Option(metavar="REF", help="Default: the last commit.")]
Uncommitted = Annotated[bool, typer.Option("--worktree", help="Take uncommitted work too.")]
SandboxKind = Annotated[
    Literal["docker", "bubblewrap"] | None, typer.Option(help="Default: Docker if it is ready, else bubblewrap.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
