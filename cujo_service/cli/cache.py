"""Showing and freeing the disk that downloads and cached reports use."""

from typing import Annotated

import typer

app = typer.Typer()
cache = typer.Typer()
app.add_typer(cache, name="cache")


@cache.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    """Show the disk that each store of downloads and cached reports uses."""
    if context.invoked_subcommand:
        return
    from cujo_service.cli.stores import stores
    from cujo_service.settings import load_settings

    rows = [(store, store.used_bytes()) for store in stores(load_settings())]
    typer.echo(f"{'Store':<13}{'Uses':>10}  {'Cap':<11}Folder")
    for store, used in rows:
        typer.echo(f"{store.name:<13}{_megabytes(used):>10}  {store.cap:<11}{store.folder}")
    typer.echo(f"{'In all':<13}{_megabytes(sum(used for _, used in rows)):>10}")


@cache.command()
def clean(
    names: Annotated[list[str] | None, typer.Argument(metavar="[STORE]...", help="By default, all of them.")] = None,
) -> None:
    """Empty the stores. What a running scan uses stays, and runs, settings and secrets are never touched."""
    from cujo_service.cli.stores import stores
    from cujo_service.errors import CujoError
    from cujo_service.settings import load_settings

    known = {store.name: store for store in stores(load_settings())}
    if unknown := [name for name in names or () if name not in known]:
        raise CujoError(f"There is no store named {unknown[0]!r}. The stores are {', '.join(known)}.")
    for name in dict.fromkeys(names or known):
        before = known[name].used_bytes()
        known[name].clean()
        left = known[name].used_bytes()
        in_use = f"; {_megabytes(left)} is in use, and stays" if left else ""
        typer.echo(f"{name}: freed {_megabytes(max(before - left, 0))}{in_use}")


def _megabytes(size: int) -> str:
    return f"{size / 2**20:,.1f} MB"
