"""One request: who makes it, what it sent, and the ways to answer it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import msgspec

from todo_engine import Enterprise, Member, Todo, TodoEngine
from todo_engine_rest import SIGN_IN_COOKIE, token_in
from todo_engine_web.choices import choices
from todo_engine_web.settings import WebSettings
from todo_engine_web.templating import templates

SIGN_IN_SECONDS = 30 * 24 * 3600
# Browsers read a backslash as a slash, and drop tabs and line breaks.
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")


def own_path(target: str | None, otherwise: str = "/") -> str:
    """`target`, if no browser would take it to another site."""
    return target if target and _OWN_PATH.fullmatch(target) else otherwise


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    media_type: str = "text/html"
    headers: dict[str, str] = field(default_factory=dict)


class Fields(dict[str, str]):
    """A query or a form. A field that was not sent reads as empty."""

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        # A browser sends every line break as CRLF, whatever the text had.
        self.pairs = [(name, value.replace("\r\n", "\n")) for name, value in pairs]
        super().__init__(self.pairs)

    def __missing__(self, name: str) -> str:
        return ""

    def all(self, name: str) -> list[str]:
        return [value for each, value in self.pairs if each == name and value]

    def only(self, *names: str) -> dict[str, Any]:
        """Those of these fields that were sent, even empty: an empty one clears its value."""
        return {name: self[name] for name in names if name in self}

    def filled(self, *names: str) -> dict[str, Any]:
        return {name: self[name] for name in names if self[name].strip()}


@dataclass
class Visit:
    engine: TodoEngine
    settings: WebSettings
    # The scheme and host that people reach the server by.
    site: str
    path: str
    headers: Mapping[str, str]
    cookies: Mapping[str, str]
    query: Fields
    # What the server's log calls this request.
    correlation_id: str
    form: Fields = field(default_factory=Fields)
    # Each upload's file name and content.
    files: dict[str, tuple[str, bytes]] = field(default_factory=dict)
    new_cookies: dict[str, tuple[str, int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.token = token_in(self.headers) or ""

    @cached_property
    def todo(self) -> Todo:
        """The signed-in member's session. All of a person's tabs share it, so each call names its scope."""
        return self.engine.browser.signed_in(self.token)

    @cached_property
    def csrf_token(self) -> str:
        return self.engine.browser.csrf_token(self.token)

    @cached_property
    def me(self) -> Member:
        return self.todo.member.get(id="me")

    @cached_property
    def enterprise(self) -> Enterprise:
        return self.todo.enterprise.get()

    @cached_property
    def projects(self) -> list[Any]:
        return choices(self.todo.project.list)

    @property
    def can_write(self) -> bool:
        """Only for leaving out controls. The engine decides."""
        return self.me.role != "viewer"

    @property
    def by_script(self) -> bool:
        return self.headers.get("x-requested-with") == "fetch"

    def live_url(self) -> str:
        """For `data-live`. Ask before reading what the page shows, so that no change falls between."""
        cursor = self.todo.change.list(limit=1, newest_first=True).cursor
        return f"/api/v1/events?since={cursor}"

    def url(self, **changes: Any) -> str:
        """This page's URL with other values in its query. None takes one out."""
        pairs = [(name, value) for name, value in self.query.pairs if name not in changes and value]
        query = urlencode(pairs + [(name, value) for name, value in changes.items() if value is not None])
        return f"{self.path}?{query}" if query else self.path

    def keep_token(self, token: str) -> None:
        """Go on under this token, and have the browser keep it. An empty one signs it out."""
        self.token = token
        vars(self).pop("todo", None)
        self.new_cookies[SIGN_IN_COOKIE] = token, SIGN_IN_SECONDS if token else 0

    def render(self, template: str, /, *, http_status: int = 200, **context: Any) -> Reply:
        """With `project` in the context, the layout shows that project's navigation."""
        return Reply(templates().get_template(template).render(context, visit=self), http_status)

    def json(self, value: Any, status: int = 200) -> Reply:
        return Reply(msgspec.json.encode(value), status, "application/json")

    def redirect(self, target: str, notice: str = "", *, undo: str = "") -> Reply:
        """To one of our own paths. `undo` is a correlation id, which the notice offers to take back."""
        target = own_path(target)
        if self.by_script and self.form:
            return self.json({"location": target, "notice": notice, "undo": undo})
        return Reply(status=303, headers={"location": target})

    def back(self, notice: str = "", *, undo: str = "") -> Reply:
        """To the page that the form was on."""
        return self.redirect(self.form["back"], notice, undo=undo)
