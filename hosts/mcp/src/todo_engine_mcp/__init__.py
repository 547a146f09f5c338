"""The MCP server of todo-engine."""

from typing import TYPE_CHECKING, Any

from todo_engine_mcp.stdio import serve_stdio

if TYPE_CHECKING:
    from todo_engine_mcp.http.app import HttpApp

__all__ = ["HttpApp", "serve_stdio"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # An IDE waits for the stdio server to start, which needs none of this.
        if name == "HttpApp":
            from todo_engine_mcp.http.app import HttpApp

            return HttpApp
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
