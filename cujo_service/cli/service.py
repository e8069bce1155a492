"""Running the App, and looking at its runs."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cujo_service.cli.arguments import AnyRepository, Json, RunId
from cujo_service.cli.startup import open_database

if TYPE_CHECKING:
    from cujo_service.settings import Settings

app = typer.Typer()

Kind = Literal["docker", "bubblewrap"]
_PUBLIC = (
    "Let any account on GitHub install the App, and so run code on this machine. It is needed only to serve several "
    "accounts: name those in CUJO_GITHUB_ACCOUNTS."
)
Sandbox = Annotated[Kind | None, typer.Option(help="Default: CUJO_SANDBOX, else Docker.")]


def _settings(sandbox: Kind | None = None) -> "Settings":
    """Call it before importing DBOS, which starts a program: loading takes the secrets out of the environment."""
    from cujo_service.settings import load_settings

    settings = load_settings()
    return settings.model_copy(update={"sandbox": sandbox or settings.sandbox})


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port for POST /webhook and GET /healthz.")] = 8080,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    worker: Annotated[bool, typer.Option(help="Also run scans, or leave them to `cujo worker`.")] = True,
    sandbox: Sandbox = None,
) -> None:
    """Run the GitHub App."""
    settings = _settings(sandbox)
    from cujo_service.service import serve

    serve.serve(settings, host, port, worker=worker)


@app.command()
def worker(sandbox: Sandbox = None) -> None:
    """Run scans from the queue that `cujo serve` fills."""
    settings = _settings(sandbox)
    from cujo_service.service import serve

    serve.work(settings)


@app.command()
def setup(
    url: Annotated[str, typer.Option(prompt="The https address at which GitHub will reach Cujo", help="Cujo's URL.")],
    org: Annotated[str | None, typer.Option(help="The organisation that will own the App, if not you.")] = None,
    name: Annotated[str, typer.Option(help="The App's name. Default: one made from --org or the URL.")] = "",
    public: Annotated[bool, typer.Option("--public", help=_PUBLIC)] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The loopback port for your browser.")] = 8378,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite the secrets of an earlier App.")] = False,
) -> None:
    """Register the GitHub App, and store its secrets."""
    from cujo_service.errors import CujoError
    from cujo_service.service.setup import Wish, proposed_name, register
    from cujo_service.text import one_line

    settings = _settings()
    if settings.github.private_key and not replace:
        raise CujoError("An App is set up already. Add --replace to register another in its place.")
    page = register(
        settings, Wish(url, name or proposed_name(url, org), org, public), port, lambda link: typer.echo(f"Open {link}")
    )
    typer.echo(f"The App's secrets are in {settings.home / 'secrets'}.")
    typer.echo(f"Start `cujo serve`, then install the App: {one_line(page)}")


@app.command()
def rescan(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO", help="One that the App is installed on.")],
    branch: Annotated[str | None, typer.Option(metavar="NAME", help="A branch; it needs no pull request.")] = None,
    pr: Annotated[int | None, typer.Option(metavar="N", min=1, help="A pull request's number.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Print the report, and exit as `cujo scan` does.")] = False,
    as_json: Json = False,
) -> None:
    """Have the App scan a branch or a pull request again. It uses no cached report."""
    settings = _settings()
    from cujo_service.authority import audit
    from cujo_service.authority.principal import Principal
    from cujo_service.cli import runs
    from cujo_service.errors import CujoError
    from cujo_service.service.context import Service
    from cujo_service.service.intake import rescans
    from cujo_service.text import one_line

    if (branch is None) == (pr is None):
        raise CujoError("Give either --branch NAME or --pr N.")
    with Service.open(settings) as service:
        operator, cause = Principal.operator(), "cujo rescan"
        try:
            run = rescans.rescan(service, repository, operator, cause, pull=pr, branch=branch)
        except CujoError as error:
            audit.append(service.db, "refusal", operator, cause=cause, repository=repository.lower(), reason=str(error))
            raise
        queued = f"Run {run.id} of {one_line(run.target)} is queued for `cujo serve` or `cujo worker`."
        typer.echo(queued, err=wait or as_json)
        if wait:
            runs.wait_for(service.db, run.id)
            raise typer.Exit(runs.print_run(service.db, run.id, as_json=as_json))
        if as_json:
            runs.print_run(service.db, run.id, as_json=True)


@app.command()
def runs(
    repository: AnyRepository = None,
    pr: Annotated[int | None, typer.Option(metavar="N", min=1, max=2**31 - 1, help="Only this pull request.")] = None,
    verdict: Annotated[
        Literal["block", "inconclusive", "warn", "pass"] | None, typer.Option(help="Only this verdict.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=2**31 - 1, help="How many to list.")] = 50,
    as_json: Json = False,
) -> None:
    """List runs, the newest first."""
    from cujo_service.cli.runs import print_runs
    from cujo_service.scan.model.result import Verdict
    from cujo_service.store.runs import list_runs

    wanted = Verdict(verdict) if verdict else None
    with open_database() as db, db.read() as session:
        found = list_runs(session, repository=repository, pull_number=pr, verdict=wanted, limit=limit)
    print_runs(found, as_json=as_json)


@app.command()
def show(run: RunId, as_json: Json = False) -> None:
    """Show a run's report."""
    from cujo_service.cli.runs import print_run

    with open_database() as db:
        print_run(db, run, as_json=as_json)
