"""The teams as MCP tools, for one caller and over any transport."""

from threadcrew.mcp_server.server import mcp_server

__all__ = ["mcp_server"]
