"""Watches decoys, and changes to files."""
