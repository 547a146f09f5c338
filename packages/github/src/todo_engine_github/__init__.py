"""Two-way sync between a project and GitHub Issues. Only these names are public."""

from todo_engine_github.adapter import GitHubIssues
from todo_engine_github.api import API_URL
from todo_engine_github.syncing.report import Action, SyncReport
from todo_engine_github.syncing.run import sync, watch
from todo_engine_github.syncing.tracker import Timer, Tracker

__all__ = ["API_URL", "Action", "GitHubIssues", "SyncReport", "Timer", "Tracker", "sync", "watch"]
