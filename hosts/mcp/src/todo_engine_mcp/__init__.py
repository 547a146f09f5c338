"""The MCP server of todo-engine."""

from todo_engine_mcp.stdio import serve_stdio

__all__ = ["serve_stdio"]
