"""The MCP server and its tools. A tool's docstring is what its caller reads."""
