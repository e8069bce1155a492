"""Finds a project's tests, and reads their results."""
