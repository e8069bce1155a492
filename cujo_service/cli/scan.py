"""Scanning a repository."""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

from cujo_service.cli.arguments import Base, Head, SandboxKind, Target, Uncommitted
from cujo_service.cli.startup import settings_for

MAX_BACKTEST = 500  # commits

app = typer.Typer()


def _file(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="FILE", dir_okay=False, help=text)
    return option


@app.command()
def scan(
    target: Target = ".",
    base: Base = None,
    head: Head = None,
    worktree: Uncommitted = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")] = False,
    sandbox: SandboxKind = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Run every turn afresh.")] = False,
    html: Annotated[Path | None, _file("Also write the run's page.")] = None,
    sarif: Annotated[Path | None, _file("Also write the findings as SARIF.")] = None,
    markdown: Annotated[Path | None, _file("Also write the report as Markdown.")] = None,
    review: Annotated[bool, typer.Option("--review", help="Have the model explain the result.")] = False,
) -> None:
    """Run base and head in throwaway boxes, and report what is new.

    Exits with 0 for pass or warn, 1 for block, 2 for a wrong call or set-up, and 3 for inconclusive.
    """
    _spare_the_collector()
    from cujo_service.cli.local_scan import LocalScan
    from cujo_service.cli.target import request_for

    settings = settings_for(sandbox)
    files = {name: path for name, path in {"html": html, "sarif": sarif, "markdown": markdown}.items() if path}
    subject = request_for(settings, target, base, head, use_cache=not no_cache, worktree=worktree)
    raise typer.Exit(LocalScan(settings, as_json, files, review).run(subject))


@app.command("try")
def try_package(
    spec: Annotated[str, typer.Argument(help="ECOSYSTEM:NAME, and perhaps a version, as in npm:left-pad@1.3.0.")],
    previous: Annotated[
        str | None, typer.Option("--from", metavar="VERSION", help="Report only what an update from this one changes.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")] = False,
    sandbox: SandboxKind = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Run every turn afresh.")] = False,
    html: Annotated[Path | None, _file("Also write the run's page.")] = None,
    markdown: Annotated[Path | None, _file("Also write the report as Markdown.")] = None,
) -> None:
    """Install, import and call a package in throwaway boxes, to see whether it is safe to add.

    Exits with 0 for pass or warn, 1 for block, 2 for a wrong call or set-up, and 3 for inconclusive.
    """
    _spare_the_collector()
    from cujo_service.cli.local_scan import LocalScan
    from cujo_service.cli.target import trial_for
    from cujo_service.scan.package_trial import PackageSpec

    settings = settings_for(sandbox)
    files = {name: path for name, path in {"html": html, "markdown": markdown}.items() if path}
    subject = trial_for(settings, PackageSpec.parse(spec, previous), use_cache=not no_cache)
    raise typer.Exit(LocalScan(settings, as_json, files, review=False).run(subject))


def _spare_the_collector() -> None:
    """Most of this process's objects are modules and classes, which are never garbage.

    Searching them, on the way in and again on the way out, is a good part of a short scan.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@app.command()
def backtest(
    target: Annotated[str, typer.Argument(help="A local repository, or the URL of one.")] = ".",
    last: Annotated[int, typer.Option(metavar="N", min=1, max=MAX_BACKTEST, help="How many commits.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")] = False,
    sandbox: SandboxKind = None,
) -> None:
    """Scan the last commits, each against its parent, to see what Cujo would have said.

    Exits with 0 whatever the verdicts, and with 2 for a wrong call or set-up.
    """
    from cujo_service.cli.backtest import run_backtest

    run_backtest(settings_for(sandbox), target, last, as_json)


@app.command()
def init(target: Annotated[Path, typer.Argument(help="A local repository.")] = Path()) -> None:
    """Print what a scan would run, as a .cujo.yml to start from."""
    from cujo_service.cli.target import local_repository
    from cujo_service.scan.planning.suggested_policy import starter_policy
    from cujo_service.settings import load_settings
    from cujo_service.text import visible

    repository = local_repository(target)
    print(visible(starter_policy(repository.tree(repository.commit("HEAD")), load_settings().scan)), end="")
