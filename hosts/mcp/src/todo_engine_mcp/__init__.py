"""The MCP server of todo-engine."""

from todo_engine_mcp.stdio import serve_stdio

# An IDE waits for the stdio server to start, which needs none of this.
lazy from todo_engine_mcp.http.app import HttpApp

__all__ = ["HttpApp", "serve_stdio"]
