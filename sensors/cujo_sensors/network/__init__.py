"""Watches look-ups and connections."""
