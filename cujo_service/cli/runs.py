"""Runs, as the terminal shows them."""

import json
import time
from collections.abc import Sequence

import typer

from cujo_service.cli.terminal import print_report
from cujo_service.store.database import Database
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import ACTIVE, Run, RunState, find_run
from cujo_service.text import one_line, visible


def print_runs(runs: Sequence[Run], *, as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps([{"schema_version": 1, **run.describe()} for run in runs], indent=2))
        return
    if not runs:
        typer.echo("No runs.", err=True)
        return
    rows = [("RUN", "ASKED", "OUTCOME", "HEAD", "TARGET", "TITLE")]
    for run in runs:
        asked, outcome = f"{run.created_at.astimezone():%Y-%m-%d %H:%M}", run.outcome
        rows.append((run.id, asked, outcome, run.head_sha[:7], one_line(run.target), one_line(run.title, 60)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_run(db: Database, run_id: str, *, as_json: bool) -> int:
    """Returns the exit code that `cujo scan` would have given."""
    with db.read() as session:
        run = find_run(session, run_id)
        result, acceptance = run.result, session.get(Acceptance, run.id)
    if as_json:
        scan = result.model_dump(mode="json") if result else {"schema_version": 1, "run_id": run.id, "verdict": None}
        accepted = {"by": acceptance.accepter, "reason": acceptance.reason} if acceptance else None
        typer.echo(json.dumps({**scan, "run": run.describe(), "accepted": accepted}, indent=2))
    else:
        typer.echo(one_line(f"{run.target} {run.title}"))
        typer.echo(one_line(f"Run {run.id}, asked by {run.requested_by} at {run.created_at.astimezone():%F %T %Z}"))
        if acceptance:
            typer.echo(one_line(f"Accepted by {acceptance.accepter}: {acceptance.reason}", 1000))
        for link in filter(None, (run.check_url, run.review_url)):
            typer.echo(one_line(link))
        typer.echo()
        if result:
            print_report(result)
        else:
            typer.echo(f"{run.outcome.upper()}  {visible(run.error)}".rstrip())
    return result.exit_code if result else 3


def wait_for(db: Database, run_id: str) -> None:
    shown = RunState.QUEUED
    while shown in ACTIVE:
        time.sleep(0.3)
        with db.read() as session:
            state = session.get_one(Run, run_id).state
        if state is RunState.RUNNING and shown is not state:
            typer.echo("A worker is scanning it.", err=True)
        shown = state
