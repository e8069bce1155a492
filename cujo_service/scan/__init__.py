"""From two commits to a verdict."""
