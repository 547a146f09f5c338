"""Changes to an item's labels, criteria, references and metadata, whole or one entry at a time."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec

from todo_engine.domain.errors import InvalidError, choices_hint, quoted
from todo_engine.domain.items import Criterion, Item, Reference
from todo_engine.domain.values import LIST_LIMIT, METADATA_LIMIT


def edited_lists(item: Item, edits: Mapping[str, Any]) -> dict[str, Any]:
    """The new values of those of the four fields that `edits` change."""
    values: dict[str, Any] = {"metadata": _metadata(item.metadata, edits.get("metadata"))}
    for name, edit, names in _LISTS:
        if not names.isdisjoint(edits):
            values[name] = tuple(edit(getattr(item, name), edits))
            LIST_LIMIT.check(name, len(values[name]))
    return values


def _labels(current: tuple[str, ...], edits: Mapping[str, Any]) -> list[str]:
    removed = {label.casefold() for label in edits.get("remove_labels", ())}
    kept = [label for label in edits.get("labels", current) if label.casefold() not in removed]
    distinct: dict[str, str] = {}
    for label in (*kept, *edits.get("add_labels", ())):
        distinct.setdefault(label.casefold(), label)
    return list(distinct.values())


def _criteria(current: tuple[Criterion, ...], edits: Mapping[str, Any]) -> list[Criterion]:
    met = {criterion.text for criterion in current if criterion.checked}

    def read(given: str | Mapping[str, Any]) -> Criterion:
        if isinstance(given, str):
            return Criterion(given, given in met)
        return Criterion(given["text"], given.get("checked", given["text"] in met))

    criteria = list(map(read, edits["acceptance_criteria"]) if "acceptance_criteria" in edits else current)
    criteria += map(read, edits.get("add_criteria", ()))
    for name, checked in (("check_criteria", True), ("uncheck_criteria", False)):
        for index in _positions(criteria, edits.get(name, ())):
            criteria[index] = Criterion(criteria[index].text, checked)
    removed = _positions(criteria, edits.get("remove_criteria", ()))
    return [criterion for index, criterion in enumerate(criteria) if index not in removed]


def _positions(criteria: list[Criterion], names: Sequence[str | int]) -> set[int]:
    """Where the criteria stand that `names` picks, by text, by number from 1, or with `all`."""
    positions: set[int] = set()
    for name in map(str, names):
        found = [index for index, criterion in enumerate(criteria) if criterion.text == name]
        found = found or [index for index in range(len(criteria)) if name in (str(index + 1), "all")]
        if not found and name != "all":
            numbered = (f"{n} ({quoted(criterion.text)})" for n, criterion in enumerate(criteria, 1))
            raise InvalidError(f"The item has no criterion {quoted(name)}.", choices_hint(numbered))
        positions.update(found)
    return positions


def _references(current: tuple[Reference, ...], edits: Mapping[str, Any]) -> list[Reference]:
    base = map(_reference, edits["references"]) if "references" in edits else current
    removed = set(edits.get("remove_references", ()))
    kept = [reference for reference in base if reference.value not in removed]
    return list(dict.fromkeys((*kept, *map(_reference, edits.get("add_references", ())))))


def _reference(given: str | Mapping[str, Any]) -> Reference:
    if not isinstance(given, str):
        return Reference(**given)
    if re.search(r"^#\d+$|://.*/(pull|pull-requests|merge_requests)/\d+", given):
        return Reference("pull_request", given)
    if "://" in given:
        return Reference("url", given)
    return Reference("commit" if re.fullmatch(r"[0-9a-f]{7,64}", given) else "branch", given)


def _metadata(current: dict[str, Any], patch: Mapping[str, Any] | None) -> dict[str, Any]:
    if not patch:
        return current
    merged = {key: value for key, value in (current | dict(patch)).items() if value is not None}
    METADATA_LIMIT.check("metadata", len(msgspec.json.encode(merged)))
    return merged


# Each list, how it is edited, and the arguments that do so.
_LISTS: tuple[tuple[str, Callable[[Any, Mapping[str, Any]], list[Any]], set[str]], ...] = (
    ("labels", _labels, {"labels", "add_labels", "remove_labels"}),
    (
        "acceptance_criteria",
        _criteria,
        {"acceptance_criteria", "add_criteria", "remove_criteria", "check_criteria", "uncheck_criteria"},
    ),
    ("references", _references, {"references", "add_references", "remove_references"}),
)
