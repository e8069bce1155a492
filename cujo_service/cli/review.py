"""The MCP server and the playbook."""

import typer

app = typer.Typer()
