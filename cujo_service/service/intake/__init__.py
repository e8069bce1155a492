"""From a webhook delivery to a queued run."""
