"""The REST API of todo-engine."""
