"""Leases, the audit log and evidence bundles."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from cujo_service.cli.arguments import AnyRepository, Json, RunId
from cujo_service.cli.output_files import write_whole
from cujo_service.cli.startup import open_database

app = typer.Typer()
audit_app = typer.Typer(help="Export, verify or seal the audit log.", no_args_is_help=True)
app.add_typer(audit_app, name="audit")


def _hashes(values: list[str] | None) -> list[str]:
    if not all(re.fullmatch(r"[0-9a-fA-F]{64}", value) for value in values or ()):
        raise typer.BadParameter("give the whole hash, 64 hexadecimal digits.")
    return [value.lower() for value in values or ()]


Expected = Annotated[
    list[str] | None,
    typer.Option("--expect", metavar="HASH", callback=_hashes, help="A hash from a check run, which must be there."),
]


@contextmanager
def _verifying(subject: str) -> Iterator[None]:
    from cujo_service.authority.chain import BrokenError
    from cujo_service.text import one_line

    try:
        yield
    except BrokenError as error:
        typer.echo(one_line(f"{subject} does not verify: {error}.", 1000))
        raise typer.Exit(1) from None


@app.command()
def allow(
    run: RunId,
    host: Annotated[str, typer.Argument(metavar="HOST", help="One exact host name.")],
    package: Annotated[
        str | None, typer.Option("--for", metavar="PACKAGE", help="Default: the repository's own code.")
    ] = None,
    days: Annotated[int, typer.Option(metavar="N", help="How long the lease lasts.")] = 30,
) -> None:
    """Lease a host to the repository of RUN, under that run's policy."""
    from cujo_service.authority import leases
    from cujo_service.authority.rights import operator_command
    from cujo_service.store.runs import find_run

    with open_database() as db, operator_command(db, "cujo allow") as (session, actor):
        terms = leases.Terms.checked(host, package, days)
        lease = leases.grant(session, actor, find_run(session, run), terms, "cujo allow")
    typer.echo(f"Granted {lease}. It applies from the next scan.")


@app.command()
def grants(repository: AnyRepository = None, as_json: Json = False) -> None:
    """List the leases that are neither revoked nor expired."""
    from cujo_service.authority import leases

    with open_database() as db, db.read() as session:
        found = [
            lease for lease in leases.in_force(session) if not repository or lease.repository == repository.lower()
        ]
    if as_json:
        typer.echo(json.dumps([{"schema_version": 1, **lease.terms()} for lease in found], indent=2))
    else:
        typer.echo("\n".join(map(str, found)) or "There are no leases.")


@app.command()
def revoke(lease_id: Annotated[str, typer.Argument(metavar="ID", help="As `cujo grants` shows it.")]) -> None:
    """End a lease."""
    from cujo_service.authority import leases
    from cujo_service.authority.rights import operator_command

    with open_database() as db, operator_command(db, "cujo revoke") as (session, actor):
        lease = leases.revoke(session, actor, lease_id, "cujo revoke")
    typer.echo(f"Revoked {lease}.")


@audit_app.command("export")
def export_log() -> None:
    """Write the audit log to standard output as JSON Lines."""
    from cujo_service.authority import audit

    with open_database() as db:
        for line in audit.lines(db):
            print(line)


@audit_app.command("verify")
def verify_log(
    file: Annotated[
        typer.FileBinaryRead | None,
        typer.Argument(metavar="FILE", help="An exported log, or - for standard input. Default: the database."),
    ] = None,
    expected: Expected = None,
) -> None:
    """Check the hash chain. Exits with 1 and names the first bad row if it is broken."""
    from cujo_service.authority import audit, audit_key, chain, seals
    from cujo_service.settings import load_settings
    from cujo_service.store.database import Database
    from cujo_service.text import plural

    settings = load_settings()
    key = settings.audit_key.get_secret_value() if settings.audit_key else None
    is_sealed = key is not None
    with _verifying("The audit log"):
        if not file:
            with closing(Database.open(settings)) as db:
                head = audit.verify(db, expected or ())
        elif key and audit_key.is_cujos_own(settings):  # nobody has said that the file belongs to this key
            head, is_sealed = seals.verify_any(chain.read_lines(file), expected or (), key)
        else:
            head = seals.verify(chain.read_lines(file), expected or (), key)
        if file and not head.rows:
            raise chain.BrokenError("the file has no rows, which is what a failed export leaves")
    state = "sound and sealed" if is_sealed else "sound"
    typer.echo(f"The audit log is {state}: {plural(head.rows, 'row')}, ending in {head.hash}.")
    if key and not is_sealed:
        typer.echo("This machine's key sealed none of it: it is older than the key, from elsewhere, or rewritten.")
    if not expected:
        risks = "a cut end" if is_sealed else "a cut end or a full rewrite"
        typer.echo(f"To rule out {risks}, pass a recent check run's hash to --expect.")


@audit_app.command("seal")
def seal_log(expected: Expected = None) -> None:
    """Vouch for the log so far with CUJO_AUDIT_KEY. Run it once, after setting or changing the key."""
    from cujo_service.authority import audit
    from cujo_service.text import plural

    with _verifying("The audit log"), open_database() as db:
        head = audit.adopt(db, expected or ())
    typer.echo(f"Sealed {plural(head.rows, 'row')}, ending in {head.hash}.")


@app.command()
def export(
    run: RunId,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: cujo-RUN.json. Use - for standard output.")
    ] = None,
) -> None:
    """Write a run as a bundle. It holds the result, the evidence and the audit rows, with their digests."""
    from cujo_service.authority import bundle

    with open_database() as db:
        made = bundle.export(db, run)
    path = output or Path(f"cujo-{made.run_id}.json")
    if str(path) == "-":
        typer.echo(made.to_json(), nl=False)
        return
    write_whole(path, made.to_json())
    typer.echo(path)


@app.command()
def verify(
    file: Annotated[typer.FileBinaryRead, typer.Argument(metavar="BUNDLE", help="From `cujo export`.")],
    expected: Expected = None,
) -> None:
    """Check a bundle and recompute its verdict. Runs and fetches nothing, and exits with 1 if it fails."""
    from cujo_service.authority import bundle
    from cujo_service.text import one_line

    with _verifying("The bundle"):
        result, is_recomputed = bundle.verify(file.read(bundle.MAX_BYTES + 1), expected or ())
    subject = one_line(f"run {result.run_id} of {result.head[:12]}")
    if is_recomputed:
        typer.echo(f"The bundle is sound: the evidence of {subject} gives the verdict {result.verdict}.")
    else:
        typer.echo(f"The bundle's digests and audit rows are sound: {subject} got the verdict {result.verdict}.")
        typer.echo("Cujo did not recompute that verdict, because a version with other rules judged the run.")
