"""Reads what lock files pin."""
