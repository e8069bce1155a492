"""Seeing why something failed in a box."""

import sys
from typing import Annotated

import typer

from cujo_service.cli.arguments import Base, Head, RunId, SandboxKind, Target, Uncommitted, name
from cujo_service.cli.startup import open_database, settings_for
from cujo_service.errors import CujoError

app = typer.Typer()


@app.command()
def logs(
    run_id: RunId,
    step: Annotated[
        str | None, typer.Argument(callback=name, help="A step's number, or part of its name. Default: every step.")
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Name the steps, without their output.")] = False,
) -> None:
    """Print the whole output of a run's steps."""
    from cujo_service.report.logs import logged_steps, steps_named
    from cujo_service.store.runs import find_run

    with open_database() as db, db.read() as session:
        run = find_run(session, run_id)
        result, outputs = run.result, run.logs
    if not result:
        raise CujoError(f"Run {run.id} has no logs, since it has no result: it is {run.outcome}.")
    if outputs is None and not only_list:
        typer.echo("An earlier Cujo made this run, and kept only the last 40 lines of each step.", err=True)
    steps = logged_steps(result, outputs)
    if not steps:
        typer.echo("No step ran.", err=True)
    for logged in steps_named(steps, step) if step else steps:
        typer.echo(logged.heading if only_list else f"== {logged.heading}\n{logged.text}".rstrip() + "\n")


@app.command()
def shell(
    target: Target = ".",
    base: Base = None,
    head: Head = None,
    worktree: Uncommitted = False,
    sandbox: SandboxKind = None,
) -> None:
    """Open a shell in a box that is installed and set up as for head's tests.

    Exits with the shell's code, and with 2 for a wrong call or set-up.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise CujoError("`cujo shell` needs a terminal, and its input or output is not one.")
    from cujo_service.cli.local_shell import open_shell
    from cujo_service.cli.target import request_for

    settings = settings_for(sandbox)
    with request_for(settings, target, base, head, use_cache=False, worktree=worktree) as (request, _):
        raise typer.Exit(open_shell(settings, request))
