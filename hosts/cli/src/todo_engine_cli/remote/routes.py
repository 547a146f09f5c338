"""An operation's call as a request to its conventional route, which needs no stored session."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

from todo_engine import NotFoundError, Operation

_PARAMETER = re.compile(r"\{(\w+)\}")
_VARIANT = re.compile(r"_in_(scope|project)$")


class Routes:
    """From the server's OpenAPI document, so that this holds no table of its own."""

    def __init__(self, document: Mapping[str, Any], prefix: str) -> None:
        self._routes: dict[str, tuple[str, str]] = {}
        # The route with the fewest parameters comes last: it leaves the scope to an argument.
        for path, methods in sorted(document.get("paths", {}).items(), key=lambda each: -each[0].count("{")):
            for method, entry in methods.items():
                name = _VARIANT.sub("", entry["operationId"])
                self._routes[name] = method.upper(), path.removeprefix(prefix)

    def request(self, operation: Operation, arguments: Mapping[str, Any]) -> tuple[str, str, Any]:
        """The method, the path and the body."""
        if operation.name not in self._routes:
            raise NotFoundError(
                f"The server has no operation {operation.name}.", "It may be older than this program."
            )
        (method, template), rest, fields = self._routes[operation.name], dict(arguments), operation.fields

        def segment(match: re.Match[str]) -> str:
            return _segment(_text(rest.pop(match[1] if match[1] in fields.shapes else fields.required[0])))

        path = _PARAMETER.sub(segment, template)
        if method not in ("GET", "DELETE"):
            return method, path, rest
        return method, with_query(path, rest), None


def with_query(path: str, values: Mapping[str, Any]) -> str:
    given = {name: _text(value) for name, value in values.items() if value is not None}
    return f"{path}?{urlencode(given, errors='backslashreplace')}" if given else path


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _segment(name: str) -> str:
    """A name such as `next` or `..` would be taken for part of the route, unless it is encoded."""
    return (
        f"%{ord(name[0]):02X}{quote(name[1:], safe='')}" if re.match("[a-z.]", name) else quote(name, safe="")
    )
