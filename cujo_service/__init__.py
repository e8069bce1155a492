"""Cujo's trusted side: it holds the secrets, and runs nothing that a repository can configure."""
