"""The MCP server and the playbook."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cujo_service.cli.arguments import name
from cujo_service.cli.startup import open_database, settings_with_logging

if TYPE_CHECKING:
    from cujo_service.review.playbook import Playbook
    from cujo_service.store.database import Database

app = typer.Typer()
playbook_app = typer.Typer(help="Show and govern what the model has noted about a repository.", no_args_is_help=True)
app.add_typer(playbook_app, name="playbook")

_LARGEST = 2**31 - 1  # of an integer column
Repository = Annotated[
    str, typer.Argument(metavar="REPOSITORY", callback=name, help="OWNER/REPO, or what `cujo scan` was given.")
]
Edit = Annotated[int, typer.Argument(metavar="EDIT", min=1, max=_LARGEST, help="The number of an edit that waits.")]


@app.command()
def mcp(
    run: Annotated[
        str | None,
        typer.Option("--run", metavar="RUN", callback=name, help="Serve this finished run's review tools instead."),
    ] = None,
    folders: Annotated[
        list[Path] | None,
        typer.Option("--folder", exists=True, file_okay=False, help="Let repositories in it be scanned. Repeatable."),
    ] = None,
    allow_write: Annotated[
        bool, typer.Option("--allow-write", help="With --run: also serve the tools that probe and post.")
    ] = False,
) -> None:
    """Let a coding agent scan folders, try packages and read runs. It speaks MCP over standard input and output."""
    if folders if run else allow_write:
        raise typer.BadParameter("--allow-write goes only with --run, and --folder only without it.")
    settings = settings_with_logging()
    if not run:
        from cujo_service.cli.agent_tools import serve_agent

        serve_agent(settings, folders or [])
        return
    from cujo_service.service.commands.mcp_tools import (
        serve_tools,  # DBOS starts a program, which must inherit no secret
    )

    serve_tools(settings, run, allow_write=allow_write)


@contextmanager
def _playbook(repository: str) -> Iterator["Playbook"]:
    from cujo_service.authority.principal import Principal
    from cujo_service.review.playbook import Playbook

    with open_database() as db:
        yield Playbook(db, _recorded_name(db, repository), Principal.operator(), "cujo playbook")


def _recorded_name(db: "Database", typed: str) -> str:
    """A slip must not pass for an empty playbook, nor a clone in `./octo/parcel` hide the one of `octo/parcel`."""
    from cujo_service.cli.target import local_repository
    from cujo_service.errors import CujoError
    from cujo_service.review.playbook import is_known

    for each in (typed, typed.lower()):
        if is_known(db, each):
            return each
    if Path(typed).is_dir():
        return str(local_repository(Path(typed)).path)
    raise CujoError(f"{typed} has no run and no playbook here. `cujo runs` shows the repositories' names.")


@playbook_app.command()
def show(
    repository: Repository,
    version: Annotated[int | None, typer.Option(min=0, help="An earlier version.")] = None,
) -> None:
    """Print the playbook, its versions, and the edits that wait."""
    with _playbook(repository) as playbook:
        typer.echo(playbook.describe(version))


@playbook_app.command()
def approve(repository: Repository, edit: Edit) -> None:
    """Apply an edit that waits, as a new version."""
    with _playbook(repository) as playbook:
        typer.echo(f"Edit {edit} is now version {playbook.approve(edit)}.")


@playbook_app.command()
def reject(repository: Repository, edit: Edit) -> None:
    """Drop an edit that waits."""
    with _playbook(repository) as playbook:
        playbook.reject(edit)
    typer.echo(f"Edit {edit} is rejected.")


@playbook_app.command()
def rollback(
    repository: Repository,
    version: Annotated[int, typer.Argument(metavar="VERSION", min=0, help="0 is the empty playbook.")],
) -> None:
    """Make a new version with the text of an earlier one."""
    with _playbook(repository) as playbook:
        typer.echo(f"Version {playbook.rollback(version)} has the text of version {version}.")
