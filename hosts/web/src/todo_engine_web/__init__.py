"""The web app of todo-engine: a Litestar plugin, beside the REST API's."""

from todo_engine_web.plugin import WebPlugin
from todo_engine_web.settings import WebSettings, sign_in_link

__all__ = ["WebPlugin", "WebSettings", "sign_in_link"]
