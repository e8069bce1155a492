"""From a webhook delivery to a queued run."""

from cujo_aliases import moved_names

__getattr__ = moved_names(__name__)
