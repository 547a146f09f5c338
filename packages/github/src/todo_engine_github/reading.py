"""GitHub's JSON as the sync's values, and the hidden marker by which we know what we have made."""

import re
from collections.abc import Iterable
from datetime import datetime

from todo_engine import Person, SourceComment
from todo_engine_github.repository import Json
from todo_engine_github.syncing.tracker import Issue, Note
from todo_engine_importers import read_github_issue

_MARKER = re.compile(r"(?:\r?\n){0,2}<!-- todo-engine:([0-9a-f-]{36}) -->")


def marked(body: str, marker: str) -> str:
    return f"{body}\n\n<!-- todo-engine:{marker} -->"


def _unmarked(body: str | None) -> tuple[str, str | None]:
    text = (body or "").replace("\0", "")
    return _MARKER.sub("", text), next(reversed(_MARKER.findall(text)), None)


def issue_from(raw: Json, parent: int | None = None, blockers: Iterable[int] = ()) -> Issue:
    body, marker = _unmarked(raw.get("body"))
    record = read_github_issue(raw | {"body": body})
    assert record is not None
    fields, logins = record.fields, [each["login"] for each in raw.get("assignees") or ()]
    metadata = {
        "state_reason": raw.get("state_reason") if raw["state"] == "closed" else None,
        "assignees": logins if len(logins) > 1 else None,
    }
    # An import keeps more, as stages and metadata, which here would only go stale.
    record.status_name, fields["metadata"] = None, {key: each for key, each in metadata.items() if each}
    values = {
        "title": fields["title"],
        "description": fields.get("description") or "",
        "type": fields.get("type") or "task",
        "assignee": record.assignee.name if record.assignee else None,
        "milestone": fields.get("milestone") or None,
        "parent": None if parent is None else str(parent),
        "state": fields["status"] if raw["state"] == "closed" else "open",
        "labels": sorted(fields.get("labels") or ()),
        "depends_on": sorted(map(str, blockers)),
        "metadata": metadata,
    }
    return Issue(
        key=str(raw["number"]),
        url=raw["html_url"],
        values=values,
        record=record,
        milestone=_milestone(raw["milestone"]) if values["milestone"] else None,
        version=raw["updated_at"],
        marker=marker,
    )


def _milestone(raw: Json) -> Json:
    due = raw["due_on"] and raw["due_on"].partition("T")[0]
    return {"name": raw["title"], "description": raw["description"] or "", "due_date": due}


def note_from(raw: Json) -> Note:
    body, marker = _unmarked(raw.get("body"))
    # GitHub shows a deleted account under this name.
    author = Person((raw.get("user") or {}).get("login", "ghost"))
    comment = SourceComment(body, author, datetime.fromisoformat(raw["created_at"]))
    return Note(id=str(raw["id"]), comment=comment, marker=marker)
