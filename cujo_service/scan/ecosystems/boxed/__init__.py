"""Runs in a box, for every ecosystem: Python 3.8 or later, and only its standard library."""
