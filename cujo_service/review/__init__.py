"""The review of a finished scan: its text, the MCP server and the reviewers."""
