"""Scanning a repository."""

import typer

app = typer.Typer()
