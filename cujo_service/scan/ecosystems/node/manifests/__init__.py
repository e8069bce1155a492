"""Reads what a folder's manifests declare. Nothing here runs any of it."""
