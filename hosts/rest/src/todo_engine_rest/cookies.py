"""A signed-in browser's cookie, in place of an API key."""

import re
from collections.abc import Mapping
from hmac import compare_digest

from todo_engine import ForbiddenError, TodoEngine

SIGN_IN_COOKIE = "todo_engine_token"
CSRF_HEADER = "x-csrf-token"
_TOKEN = re.compile(rf"(?:^|[;,] *){SIGN_IN_COOKIE}=([\w.-]+)", re.ASCII)


def token_in(headers: Mapping[str, str]) -> str | None:
    found = _TOKEN.search(headers.get("cookie", ""))
    return found[1] if found else None


def check_csrf(engine: TodoEngine, token: str, given: str | None) -> None:
    """A browser adds the cookie to any site's request, but only our own pages know this value."""
    if not compare_digest(engine.browser.csrf_token(token).encode(), (given or "").encode(errors="replace")):
        raise ForbiddenError(
            "The request lacks this sign-in's CSRF token.",
            "Reload the page. A script sends the page's csrf-token as X-CSRF-Token.",
        )
