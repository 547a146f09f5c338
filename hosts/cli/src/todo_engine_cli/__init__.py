"""The todo-engine command."""
