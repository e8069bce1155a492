"""Chooses the version of each tool that a project runs with."""
