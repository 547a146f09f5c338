"""Which of other people's later edits still stand, and so must not be overwritten.

The values alone cannot tell: someone may have changed one, and then chosen it again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from todo_engine.domain.items import CommentRecord, LinkRecord
from todo_engine.domain.journal import ChangeRecord
from todo_engine.undoing.reversal import SETS, UNDONE, canonical

LINKS, COMMENTS = "links", "comments"


class Edit(NamedTuple):
    """To the least that can be changed alone: a field, or one `element` of it such as a label."""

    owner: int
    field: str
    element: object
    old: object
    new: object


class Overwrites:
    def __init__(self, undoing: Collection[int], history: Sequence[ChangeRecord]) -> None:
        """`history` is oldest first, and includes the entries whose cursors are in `undoing`."""
        self._undoing = undoing
        self._standing: dict[int, dict[tuple[str, object], list[tuple[ChangeRecord, Edit]]]] = {}
        # An undo journals its links as any others, so they are known by the rest of that call.
        undos = {(each.correlation_id, each.at) for each in history if each.action == UNDONE}
        for entry in history:
            takes_back = (entry.correlation_id, entry.at) in undos and entry.cursor not in undoing
            for edit in edits_of(entry):
                stack = self._standing.setdefault(edit.owner, defaultdict(list))[edit.field, edit.element]
                if takes_back and stack and stack[-1][1].old == edit.new:
                    stack.pop()
                else:
                    stack.append((entry, edit))

    def against(self, entry: ChangeRecord, edits: Iterable[Edit]) -> dict[str, ChangeRecord]:
        """By field, the last edit of the same things that someone else has made since `entry`."""
        return {
            edit.field: later
            for edit in edits
            for later, _ in self._standing.get(edit.owner, {}).get((edit.field, edit.element), ())
            if self._is_others(later, entry)
        }

    def fields_edited(self, entry: ChangeRecord, owner: int) -> set[str]:
        """All that others have done to `owner` since `entry`, but for what the rules did."""
        return {
            edit.field
            for stack in self._standing.get(owner, {}).values()
            for later, edit in stack
            if self._is_others(later, entry) and later.action != "rolled_up"
        }

    def _is_others(self, later: ChangeRecord, entry: ChangeRecord) -> bool:
        return (
            later.cursor > entry.cursor
            and later.cursor not in self._undoing
            and (later.actor, later.acting_for) != (entry.actor, entry.acting_for)
        )


def edits_of(entry: ChangeRecord) -> Iterator[Edit]:
    was, is_now = bool(entry.old), bool(entry.new)
    if entry.entity == LinkRecord.KIND:
        link = entry.old or entry.new
        ends = [link["source"], link["target"]]
        element = link["type"], *(sorted(ends) if link["type"] == "relates" else ends)
        yield from (Edit(end, LINKS, element, was, is_now) for end in ends)
    elif entry.entity == CommentRecord.KIND and entry.item:
        yield Edit(entry.item, COMMENTS, entry.subject, was, is_now)
    elif entry.subject:
        yield from edits_between(entry.subject, entry.old, entry.new)


def edits_between(owner: int, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Edit]:
    for field in (field for field in old if field in new):
        before, after = _elements(field, old[field]), _elements(field, new[field])
        for element in before | after:
            if before.get(element) != after.get(element):
                yield Edit(owner, field, element, before.get(element), after.get(element))


def _elements(field: str, value: Any) -> dict[object, object]:
    if field in SETS:
        return dict.fromkeys(map(canonical, value), True)
    if field == "metadata":
        return {key: canonical(each) for key, each in value.items()}
    return {None: bool(value) if field == "deleted_at" else canonical(value)}
