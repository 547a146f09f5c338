"""Entity tags and the conditions on them.

An item's tag is its version and a digest of the body. If-Match compares the version. If-None-Match
compares both, as an item is shown with comments and children that change while its version does not.
"""

import re
from collections.abc import Mapping
from hashlib import blake2b

from todo_engine import ConflictError, InvalidError, ItemDetail, Operation, WorkItem
from todo_engine_rest.exchange import Reply

ITEMS = (WorkItem, ItemDetail)
VERSION = re.compile(r"([0-9]{1,15})(-[0-9a-f]+)?")


def tag_of(result: object, body: bytes) -> str:
    digest = blake2b(body, digest_size=8).hexdigest()
    return f'"{result.version}-{digest}"' if isinstance(result, ITEMS) else f'"{digest}"'


def _tags(header: str) -> set[str]:
    # A proxy that compresses marks tags as weak.
    return {each.strip().removeprefix("W/").strip('"') for each in header.split(",")}


def _version(tag: str) -> int | None:
    return int(match[1]) if (match := VERSION.fullmatch(tag)) else None


def expected_version(headers: Mapping[str, str], operation: Operation) -> int | None:
    """What a write's If-Match asks for. A condition that cannot be held is refused."""
    if "if-none-match" in headers:
        raise InvalidError("Only GET takes If-None-Match.", "To make a write once, send Idempotency-Key.")
    # `*` asks only that it exists, which the operation checks anyway.
    if (tags := _tags(headers.get("if-match", "*"))) == {"*"}:
        return None
    if "expected_version" not in operation.fields.shapes:
        raise InvalidError(
            f"{operation.name} cannot be made conditional.", "Leave If-Match out: only items have versions."
        )
    version, *others = {_version(tag) for tag in tags}
    if version is None or others:
        raise InvalidError(
            "If-Match must name one version of the item.", "Send the ETag that the item came with."
        )
    return version


def conditional(reply: Reply, headers: Mapping[str, str]) -> Reply:
    """The answer to a GET, given its conditions."""
    tag = reply.headers["etag"].strip('"')
    if "if-match" in headers:
        wanted = _tags(headers["if-match"])
        if not (wanted & {"*", tag} or ("-" in tag and _version(tag) in map(_version, wanted))):
            raise ConflictError("It has changed since the ETag in If-Match.", "Read it without If-Match.")
    if "if-none-match" in headers and _tags(headers["if-none-match"]) & {"*", tag}:
        return Reply(b"", 304, reply.headers)
    return reply
