"""Syncing a project with any tracker. Nothing here is particular to GitHub."""
