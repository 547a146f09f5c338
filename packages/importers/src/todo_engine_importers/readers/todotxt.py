"""todo.txt and done.txt."""

import re
from itertools import islice
from typing import Any

from todo_engine import LARGEST_IMPORT, Priority, Source, SourceItem
from todo_engine_importers.drafts import Draft
from todo_engine_importers.files import check_count, lines_of

_DATE = r"(\d{4}-\d\d-\d\d)\s+"
_START = re.compile(rf"(?:(x)\s+(?:\(([A-Z])\)\s+)?(?:{_DATE})?)?(?:\(([A-Z])\)\s+)?(?:{_DATE})?")
_TAG = re.compile(r"(?<!\S)([+@])(\w\S*?)[.,;:!?)]*(?!\S)")
# Neither a URL, a Windows path nor a time of day.
_PAIR = re.compile(r"(?<!\S)([A-Za-z][\w-]*):([^\s:/\\][^\s:]*)(?!\S)")
_KNOWN = ("due", "t", "pri", "id", "dep", "p", "rec")
_PRIORITIES: dict[str, Priority] = {"a": "critical", "b": "high", "c": "medium"}
_PRIORITIES |= dict.fromkeys("defghijklmnopqrstuvwxyz", "low")


def is_named(name: str) -> bool:
    return bool(re.search(r"(todo|done).*\.txt$", name.lower()))


def recognises(text: str) -> bool:
    """Any text is a valid todo.txt, so half its lines must use the syntax."""
    lines = [line[:2000] for line in islice(filter(str.strip, lines_of(text)), 100)]
    marked = sum(
        bool(_START.sub("", line, 1) != line or _TAG.search(line) or " due:" in line) for line in lines
    )
    return marked > 0 and 2 * marked >= len(lines)


def read(text: str) -> Source:
    source = Source(format="todotxt")
    if text.count("\n") >= LARGEST_IMPORT:
        check_count(line for line in lines_of(text) if line.strip())
    source.items = [_item(line.strip(), source.warnings) for line in lines_of(text) if line.strip()]
    # topydo writes p:1 on each task that must finish before the one with id:1.
    by_id = {item.id: item for item in source.items if item.id}
    for item in source.items:
        if waiting := by_id.get(item.fields.get("metadata", {}).get("p")):
            item.id = item.id or item.fields["title"]
            waiting.depends_on += (item.id,)
    return source


def _item(line: str, warnings: list[str]) -> SourceItem:
    start = _START.match(line)
    assert start is not None
    done, early_priority, finished, priority, created = start.groups()
    title = line[start.end() :]
    record: dict[str, Any] = {}

    def take(pair: re.Match[str]) -> str:
        """An unknown pair may be prose, such as "re:budget", so it also stays in the title."""
        is_first = pair[1] not in record
        record.setdefault(pair[1], pair[2])
        return "" if is_first and pair[1] in _KNOWN else pair[0]

    if ":" in title:
        title = " ".join(_PAIR.sub(take, title).split())
    draft = Draft(record, record.pop("id", None), title, warnings)
    record |= {key: value for key, value in (("created", created), ("finished", finished)) if value}
    record["pri"] = priority or early_priority or record.get("pri")
    item, tags = draft.item, _TAG.findall(title)
    draft.put("status", "done" if done else "todo")
    draft.priority("pri", _PRIORITIES)
    draft.add("labels", (name if sign == "+" else sign + name for sign, name in tags))
    draft.day("due_date", "due")
    draft.day("defer_until", "t")
    item.created_at, item.finished_at = draft.time("created"), draft.time("finished")
    item.project = next((name for sign, name in tags if sign == "+"), None)
    item.depends_on = tuple(draft.names("dep"))
    return draft.finish()
