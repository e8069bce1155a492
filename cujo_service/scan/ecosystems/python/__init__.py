"""Python projects and their PyPI dependencies."""
