"""Checking and building the sandbox."""

from contextlib import closing
from typing import Annotated, Literal

import typer

DEFAULT_BASE = "node:24-trixie-slim"
_COLOURS = {"ok": "green", "limited": "yellow", "broken": "red"}

app = typer.Typer()
image = typer.Typer(help="Manage the image of Docker boxes.", no_args_is_help=True)
app.add_typer(image, name="image")


@app.command()
def doctor(
    sandbox: Annotated[Literal["docker", "bubblewrap"] | None, typer.Option(help="Check only this one.")] = None,
) -> None:
    """Start a box of each kind, open the database, and say what is missing and how to fix it."""
    from rich.console import Console
    from rich.text import Text

    from cujo_sandbox.box import SandboxError
    from cujo_sandbox.diagnosis import diagnose
    from cujo_sandbox.sandbox import Sandbox
    from cujo_service.authority import audit_key
    from cujo_service.errors import CujoError
    from cujo_service.settings import load_settings
    from cujo_service.store.database import Database
    from cujo_service.text import one_line

    settings, console = load_settings(), Console(soft_wrap=True, highlight=False)
    options, wanted = settings.box.options(settings.home), sandbox or settings.sandbox
    broken = set()
    for kind in (wanted,) if wanted else ("bubblewrap", "docker"):
        console.print(kind, style="bold")
        for check in diagnose(kind, options):
            state = (f"  {check.state:<8}", _COLOURS[check.state])
            console.print(Text.assemble(state, f"{check.subject:<15}{one_line(check.detail, 1000)}"))
            if check.state == "broken":
                broken.add(kind)
    try:
        with Sandbox.open(wanted, options) as chosen:
            if chosen.kind in broken:
                raise SandboxError(f"scans would use {chosen.kind}, which is broken")
    except SandboxError as error:
        raise CujoError(f"Not ready: {error}.") from error
    with closing(Database.open(settings)) as db:
        if problem := audit_key.problem(db):
            raise CujoError(f"Not ready: {problem}.")
    console.print(f"Ready: scans use {chosen.kind}.")


@image.command()
def build(
    base: Annotated[str, typer.Option(metavar="IMAGE", help="A Debian or Ubuntu image to build on.")] = DEFAULT_BASE,
) -> None:
    """Build the image: Python, uv, Node, npm, git, curl and a C toolchain."""
    from cujo_sandbox.box import SandboxError
    from cujo_sandbox.image import build_image
    from cujo_service.errors import CujoError
    from cujo_service.settings import load_settings
    from cujo_service.text import visible

    settings = load_settings()
    try:
        for text in build_image(base, settings.box.options(settings.home)):
            typer.echo(visible(text), nl=False, err=True)
    except SandboxError as error:
        raise CujoError(str(error)) from error
    typer.echo(f"Built {settings.box.image}. `cujo doctor` tries it.")
