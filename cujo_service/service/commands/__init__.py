"""What people ask for: in a comment, in Discord or through MCP."""

from cujo_aliases import moved_names

__getattr__ = moved_names(__name__)
