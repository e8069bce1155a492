"""The bridge between the trusted side and a box."""

import cujo_aliases  # noqa: F401 - importing it makes the released paths work
