"""Checking and building the sandbox."""

import typer

app = typer.Typer()
