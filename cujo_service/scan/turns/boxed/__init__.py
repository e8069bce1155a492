"""Scripts that run inside a box, on the standard library alone."""
