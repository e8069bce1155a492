"""Decides what a scan runs, in which environment, and what it leaves out."""
