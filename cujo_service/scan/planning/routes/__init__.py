"""The ways in which a change brings in code without a new version in a manifest."""
