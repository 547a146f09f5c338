"""The MCP server of todo-engine."""
