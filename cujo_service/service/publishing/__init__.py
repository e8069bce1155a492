"""Tells the world of a run: its check, its review and its notifications."""
