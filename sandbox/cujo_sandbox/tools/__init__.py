"""Toolchains, servers and system programs for boxes: those that a box has already, and a store of downloaded ones."""
