"""The todo-engine command."""

from todo_engine_cli.process import main

__all__ = ["main"]
