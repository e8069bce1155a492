"""Node projects and their npm dependencies."""
