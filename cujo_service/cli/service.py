"""Running the App."""

import typer

app = typer.Typer()
