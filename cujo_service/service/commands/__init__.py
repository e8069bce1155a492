"""What people ask for: in a comment, in Discord or through MCP."""
