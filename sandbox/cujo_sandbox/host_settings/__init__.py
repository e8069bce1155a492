"""Reads which registries, and which logins, the host's own package managers are set to use."""
