"""Runs in a box, on the project's own Python: 3.8 or later, and only its standard library."""
