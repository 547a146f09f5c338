"""From the parts of a request to an operation's arguments. The engine checks the values."""

from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import unquote_to_bytes

import msgspec

from todo_engine import InvalidError, NotFoundError, Operation, choices_hint
from todo_engine_rest.etags import expected_version
from todo_engine_rest.exchange import Exchange


def decoded(part: bytes) -> str:
    try:
        return unquote_to_bytes(part).decode()
    except UnicodeDecodeError:
        raise InvalidError("The URL is not UTF-8.", "Percent-encode text as UTF-8.") from None


def read_query(exchange: Exchange, lists: Collection[str] = ()) -> dict[str, Any]:
    """A list is repeated or has commas. A comma that is percent-encoded belongs to its value."""
    values: dict[str, Any] = {}
    for pair in filter(None, exchange.scope["query_string"].replace(b"+", b" ").split(b"&")):
        raw_name, _, raw = pair.partition(b"=")
        name, text = decoded(raw_name), decoded(raw)
        if name in lists:
            parts = [text] if text.startswith("[") else [decoded(each) for each in raw.split(b",")]
            values.setdefault(name, []).extend(parts)
        else:
            put(values, name, text, "the query")
    # The engine reads a lone value as a list too, and also a JSON list or choices with commas.
    return {name: each[0] if name in lists and len(each) == 1 else each for name, each in values.items()}


def read_object(body: bytes) -> dict[str, Any]:
    try:
        value = msgspec.json.decode(body) if body else {}
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"The body is not valid JSON: {error}.", "Send a JSON object, in UTF-8.") from None
    if not isinstance(value, dict):
        raise InvalidError("The body is not a JSON object.", 'Send one such as {"title": "Fix login"}.')
    return value


def only(values: dict[str, Any], names: Collection[str], owner: str) -> dict[str, Any]:
    for name in values:
        if name not in names:
            hint = choices_hint(names, name) if names else "Leave it out."
            raise InvalidError(f"{owner} has no field {name[:80]!r}.", hint)
    return values


def put(values: dict[str, Any], name: str, value: Any, source: str) -> None:
    earlier = values.setdefault(name, value)
    if earlier is not value and str(earlier) != str(value):
        raise InvalidError(f"{name[:80]!r} is given twice, with another value in {source}.", "Give it once.")


def put_project(values: dict[str, Any], key: str) -> None:
    """Make the path's project the scope."""
    # A scope may also be a path or an item's id, and here it may not.
    if not key.isidentifier():
        raise NotFoundError(f"There is no project {key[:80]!r}.", "GET /projects lists the keys.")
    # In lower case, a key that is also the enterprise's slug would mean the enterprise.
    key = key.upper()
    # A project argument wins over the scope, so it must not name another.
    for name in ("scope", "project"):
        if name in values:
            put({name: str(values[name]).upper()}, name, key, "the path")
    values["scope"] = key


def read_arguments(
    exchange: Exchange, operation: Operation, arguments: dict[str, Any], from_path: Mapping[str, str]
) -> dict[str, Any]:
    """The body's arguments, with those that the rest of the request gives."""
    shapes, headers = operation.fields.shapes, exchange.headers
    if exchange.scope["query_string"]:
        lists = [name for name, shape in shapes.items() if shape.schema["type"] == "array"]
        for name, value in read_query(exchange, lists).items():
            put(arguments, name, value, "the query")
    for name, value in from_path.items():
        if name == "scope":
            put_project(arguments, value)
        else:
            put(arguments, name, value, "the path")
    if "idempotency-key" in headers and operation.writes:
        put(arguments, "idempotency_key", headers["idempotency-key"], "Idempotency-Key")
    if (
        exchange.method not in ("GET", "HEAD")
        and (version := expected_version(headers, operation)) is not None
    ):
        put(arguments, "expected_version", version, "If-Match")
    if arguments.get("correlation_id"):
        exchange.correlate(arguments["correlation_id"])
    elif "correlation_id" in shapes:
        arguments["correlation_id"] = exchange.correlation_id
    return arguments
