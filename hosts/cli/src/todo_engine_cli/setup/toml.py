"""TOML, edited in place so that the rest of the text stays."""

import re
import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.items import InlineTable


def load(text: str) -> Any:
    """The document's values. A mistake is a `ValueError` with its line."""
    return tomllib.loads(text)


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Set the key at `path`, of which all but the last step must be tables or missing."""
    document = tomlkit.parse(text)
    table: Any = document
    name, *rest = path
    while rest and name in table:
        table, name, rest = table[name], rest[0], rest[1:]
    for inner in reversed(rest):
        value = {inner: value}
    # Among dotted keys, a table with a header would swallow the keys after it.
    is_dotted = any(re.search(rf"^\s*['\"]?{re.escape(step)}['\"]?\s*\.", text, re.M) for step in path)
    table[name] = _inline(value) if is_dotted or isinstance(table, InlineTable) else value
    return tomlkit.dumps(document)


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({name: _inline(each) for name, each in value.items()})
    return table
