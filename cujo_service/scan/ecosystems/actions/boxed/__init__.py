"""Programs that run in a box."""
