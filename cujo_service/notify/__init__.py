"""The edges to Discord and to generic webhooks."""
