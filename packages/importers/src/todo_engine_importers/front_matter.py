"""The YAML at the top of a Markdown file, which people and agents often get slightly wrong."""

import re
from typing import Any

import yaml

from todo_engine import TooLargeError
from todo_engine_importers.files import check_size, fault

LARGEST_YAML = 256 * 1024
DEEPEST_YAML = 20

# It leaves every value as text: 4.10 is an id, and not the number 4.1.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+):(.*(?:\n(?![\w-]+:).*)*)", re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    if not (opening := _OPENING.match(text)):
        return {}, text
    if not (closing := _CLOSING.search(text, opening.end())):
        raise fault(text.rstrip().count("\n") + 1, "its front matter never ends, so it has been cut short")
    return read_mapping(text[opening.end() : closing.start()]), text[closing.end() :]


def read_mapping(text: str) -> dict[str, Any]:
    """An entry that is not valid YAML, such as `assignee: @ada`, is taken as it is written."""
    check_size(len(text), "Its YAML", LARGEST_YAML)
    if (whole := _loaded(text)) is not None:
        return whole
    mapping: dict[str, Any] = {}
    for entry in _ENTRY.finditer(text):
        mapping |= _loaded(entry[0], LARGEST_YAML * len(entry[0]) // len(text)) or {
            entry[1]: _as_written(entry[2])
        }
    return mapping


def _as_written(text: str) -> str | list[str]:
    value = text.strip()
    if value.startswith("- "):
        return [line.strip().removeprefix("- ").strip("'\"") for line in value.split("\n")]
    if value.startswith("[") and value.endswith("]"):
        return [part.strip(" \n'\"") for part in value[1:-1].split(",")]
    return value


def _loaded(text: str, most: int = LARGEST_YAML) -> dict[str, Any] | None:
    try:
        _check_expansion(text, most)
        value = yaml.load(text, _LOADER)
    except yaml.YAMLError:
        return None
    return value if isinstance(value, dict) else None


def _check_expansion(text: str, most: int) -> None:
    """Measures what the aliases would expand to, without expanding them."""
    size = 0
    anchors: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            size += anchors.get(event.anchor, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchors[anchor] = size - before
        if size > most or len(opened) > DEEPEST_YAML:
            raise TooLargeError(
                f"Its YAML is over {DEEPEST_YAML} deep, or its aliases expand past {most:,} characters.",
                "Write the values out.",
            )
