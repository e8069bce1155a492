"""From what a scan saw to its verdict. Nothing here reads a file, a clock or the network."""
