"""Tools that agents can call: typed Python functions and MCP servers."""
