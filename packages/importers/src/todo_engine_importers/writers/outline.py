"""Markdown: a heading for each project, and its items as a nested checklist."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from todo_engine import Todo, WorkItem
from todo_engine_importers.writers.pages import Write, items_of, project_names

# Users' text never starts a line, so only what has a meaning within one matters.
_MARKUP = re.compile(r"[\\`*_\[\]<>&~#$]")


class _Entry(NamedTuple):
    order: float
    id: str
    text: str


def write_outline(todo: Todo, write: Write, project: str | None) -> int:
    count = 0
    for number, (key, name) in enumerate(project_names(todo, project).items()):
        children: dict[str | None, list[_Entry]] = defaultdict(list)
        for item in items_of(todo, key):
            children[item.parent].append(_Entry(item.order, item.id, _line(item)))
        # A parent may have been deleted or moved between two pages.
        for lost in children.keys() - {None, *(each.id for run in children.values() for each in run)}:
            children[None] += children.pop(lost)
        lines = list(_nested(children, None, ""))
        heading = [""] * bool(number) + [f"# {_plain(name)} ({key})", ""]
        write("\n".join([*heading, *(lines or ["No items."]), ""]).encode())
        count += len(lines)
    return count


def _nested(children: Mapping[str | None, list[_Entry]], parent: str | None, indent: str) -> Iterator[str]:
    for entry in sorted(children.get(parent, ())):
        yield indent + entry.text
        yield from _nested(children, entry.id, indent + "  ")


def _line(item: WorkItem) -> str:
    facts = (
        item.type != "task" and item.type,
        item.stage or (item.status not in ("todo", "done") and item.status.replace("_", " ")),
        item.priority != "medium" and f"{item.priority} priority",
        item.assignee and f"assigned to {item.assignee}",
        item.due_date and f"due {item.due_date}",
        item.sprint and f"sprint {item.sprint}",
        item.milestone and f"milestone {item.milestone}",
        item.release and f"release {item.release}",
        item.depends_on and f"after {', '.join(item.depends_on)}",
        item.labels and f"labels {', '.join(item.labels)}",
    )
    about = "; ".join(each for each in facts if isinstance(each, str) and each)
    box = "x" if item.status in ("done", "cancelled") else " "
    return f"- [{box}] **{item.id}** {_plain(f'{item.title} ({about})' if about else item.title)}"


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
