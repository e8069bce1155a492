"""Python projects and their PyPI dependencies."""

from cujo_service.scan.ecosystems.python.descriptor import Python

__all__ = ["Python"]
