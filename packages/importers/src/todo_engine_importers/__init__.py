"""Reads other trackers' exports into todo-engine."""
