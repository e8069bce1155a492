"""The ecosystems that Cujo can install, test and examine with no configuration."""
