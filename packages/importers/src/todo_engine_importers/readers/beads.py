"""Beads' issues.jsonl."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from todo_engine import LinkType, Priority, Source, SourceItem, Status
from todo_engine_importers.drafts import Draft, as_comment, as_text
from todo_engine_importers.json_records import JsonObject

_STATUSES: dict[str, Status] = {"hooked": "in_progress", "pinned": "backlog"}
_PRIORITIES: dict[str, Priority] = {"0": "critical", "1": "high", "2": "medium", "3": "low", "4": "low"}
_LINKS: dict[str, LinkType] = {"discovered-from": "discovered_from", "duplicates": "duplicates"}
_BLOCKING = ("blocks", "conditional-blocks", "waits-for")
_SECTIONS = {"design": "Design", "notes": "Notes"}
# These repeat what is imported anyway.
_DERIVED = ("dependency_count", "dependent_count", "comment_count", "_type")


def recognises(record: JsonObject) -> bool:
    return "_type" in record or (
        isinstance(record.get("id"), str)
        and "title" in record
        and not record.keys().isdisjoint(("issue_type", "created_at", "status", "priority"))
    )


def read(records: Iterable[JsonObject]) -> Source:
    source = Source(format="beads")
    for record in records:
        title = record.pop("title", None) or record.get("key")
        draft = Draft(record, record.pop("id", None), title, source.warnings)
        if record.get("status") == "tombstone":
            source.skipped.append(f"{draft.name}: It was deleted.")
            continue
        item = draft.item
        is_memory = record.get("_type") == "memory"
        draft.describe("value" if is_memory else "description", _SECTIONS)
        draft.criteria(draft.text("acceptance_criteria"))
        item.created_at, item.updated_at = draft.time("created_at"), draft.time("updated_at")
        item.started_at, item.finished_at = draft.time("started_at"), draft.time("closed_at")
        draft.status(draft.text("status"), _STATUSES, "done" if item.finished_at else None)
        # What `bd remember` has noted is no work to be done.
        if is_memory:
            draft.fields["status"] = "backlog"
            draft.add("labels", ["memory"])
        draft.priority("priority", _PRIORITIES)
        draft.type("issue_type")
        draft.add("labels", draft.names("labels"))
        draft.day("due_date", "due_at")
        draft.day("defer_until", "defer_until")
        draft.number("estimate_hours", "estimated_minutes", 60)
        item.assignee, item.creator = draft.person("assignee"), draft.person("created_by")
        if as_text(record.get("external_ref")).startswith("http"):
            draft.refer([draft.text("external_ref")])
        item.comments = tuple(
            as_comment(each.get("text"), each.get("author"), each.get("created_at"))
            for each in draft.several("comments")
        )
        _link(draft)
        for key in _DERIVED:
            record.pop(key, None)
        source.items.append(draft.finish())
    _name_projects(source.items)
    return source


def _name_projects(items: list[SourceItem]) -> None:
    """A prefix may have hyphens, as in my-shop-a1b, and so may the rest, as in bd-wisp-a1b."""
    families: dict[str, list[SourceItem]] = defaultdict(list)
    for item in items:
        if item.id:
            families[item.id.partition("-")[0]].append(item)
    for first_word, family in families.items():
        ids = [item.id or "" for item in family]
        # What the first and the last in order share, all share.
        pairs = zip(min(ids).split("-")[:-1], max(ids).split("-")[:-1], strict=False)
        prefix = "-".join(word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        for item in family:
            item.project = prefix or first_word or None


def _link(draft: Draft) -> None:
    item = draft.item
    item.parent = draft.text("parent") or None
    blockers, links = [], []
    for each in draft.several("dependencies"):
        each = each if isinstance(each, dict) else {"id": each}
        # `bd show --json` gives the other issue itself in place of the link.
        other = as_text(each.get("depends_on_id") or each.get("id"))
        kind = each.get("type") or each.get("dependency_type") or "blocks"
        if kind in _BLOCKING:
            blockers.append(other)
        elif kind not in ("parent-child", "parent_child"):
            links.append((_LINKS.get(kind, "relates"), other))
            if kind not in _LINKS and kind not in ("related", "relates-to"):
                draft.rest.setdefault("links", []).append(f"{kind} {other}")
        elif item.parent in (None, other):
            item.parent = other
        else:
            draft.warn(f"It has several parents. It goes under {item.parent}, and relates to {other}.")
            links.append(("relates", other))
    item.depends_on, item.links = tuple(blockers), tuple(links)
