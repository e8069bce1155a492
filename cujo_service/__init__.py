"""Cujo's trusted side: it holds the secrets, and runs nothing that a repository can configure."""

import cujo_aliases  # noqa: F401 - importing it makes the released paths work
