"""The REST API of todo-engine: a Litestar plugin, and the app that `todo-engine serve` runs."""

from todo_engine_rest.app import Server, create_app
from todo_engine_rest.cookies import CSRF_HEADER, SIGN_IN_COOKIE, check_csrf, token_in
from todo_engine_rest.exchange import without_keys
from todo_engine_rest.guards import correlation_id_of, logged_failure
from todo_engine_rest.plugin import TodoEnginePlugin
from todo_engine_rest.settings import ServerSettings
from todo_engine_rest.uploads import LARGEST_UPLOAD, import_upload

__all__ = [
    "CSRF_HEADER",
    "LARGEST_UPLOAD",
    "SIGN_IN_COOKIE",
    "Server",
    "ServerSettings",
    "TodoEnginePlugin",
    "check_csrf",
    "correlation_id_of",
    "create_app",
    "import_upload",
    "logged_failure",
    "token_in",
    "without_keys",
]
