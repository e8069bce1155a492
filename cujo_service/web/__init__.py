"""The run page and the board."""
