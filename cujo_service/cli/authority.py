"""Grants, the audit log and evidence bundles."""

import typer

app = typer.Typer()
