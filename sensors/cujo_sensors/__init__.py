"""What runs inside a box. Standard library only, Python 3.10 or later."""

import contextlib

with contextlib.suppress(ImportError):  # a box has only this package, and no use for the released paths
    import cujo_aliases  # noqa: F401
