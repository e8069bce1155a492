"""Notifications and the board."""

import typer

app = typer.Typer()
