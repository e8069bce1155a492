"""Programs that run in a box, beside a Ruby project."""
