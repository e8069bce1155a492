"""What people read on GitHub, and the MCP server through which a reviewer, by rules or by model, posts it."""
