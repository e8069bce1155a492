"""Joins what the sensors saw into the report of a step."""
