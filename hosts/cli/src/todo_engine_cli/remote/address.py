"""Which server, and with which key. A value that is refused is never repeated: it may be the key."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from todo_engine import InvalidError

URL, API_KEY = "TODO_ENGINE_URL", "TODO_ENGINE_API_KEY"
_VISIBLE_ASCII = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class Address:
    url: str
    key: str = field(repr=False)


def configured_url() -> str | None:
    text = os.environ.get(URL)
    return read_url(text, URL) if text else None


def configured_key() -> str | None:
    text = os.environ.get(API_KEY)
    if text and not _VISIBLE_ASCII.fullmatch(text.strip()):
        raise InvalidError(f"{API_KEY} is not an API key.", "Set it to the key alone, on one line.")
    return text.strip() if text else None


def configured_address() -> Address | None:
    """None where neither variable is set. Half an address must not send a write to the local store."""
    url, key = configured_url(), configured_key()
    if url and key:
        return Address(url, key)
    if url or key:
        given, missing = (URL, API_KEY) if url else (API_KEY, URL)
        raise InvalidError(
            f"{given} is set, but {missing} is not.",
            f"Set both to use a team's server, or unset {given} to use a database.",
        )
    return None


def read_url(text: str, name: str) -> str:
    """The server's root, also from the address of its API or of its MCP endpoint."""
    text = text.strip()
    try:
        parts = urlsplit(text)
        is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_plain = False
    if not is_plain or not _VISIBLE_ASCII.fullmatch(text) or re.search("[@?#]", text):
        raise InvalidError(
            f"{name} is not the address of a server.",
            "Give one such as https://todo.example.com, with no user, password or query.",
        )
    return f"{parts.scheme}://{parts.netloc}{re.sub(r'(/api/v1|/mcp)?/*$', '', parts.path)}"
