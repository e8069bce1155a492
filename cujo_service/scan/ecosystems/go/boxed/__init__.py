"""Scripts that run inside a box."""
