"""GitHub issues, as `gh issue list --json` or the REST API gives them."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from todo_engine import Source, SourceItem, SourceProject
from todo_engine_importers.dates import read_time
from todo_engine_importers.drafts import Draft, as_comment, as_list, as_storable, as_text
from todo_engine_importers.json_records import JsonObject
from todo_engine_importers.vocabulary import PRIORITIES, TYPES, plain

_REST_NAMES = {
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "closedAt": "closed_at",
    "stateReason": "state_reason",
    "author": "user",
    "issueType": "type",
    "blockedBy": "blocked_by",
}
_ADDRESS = re.compile(r"([^/]+/[^/]+)/(issues|pulls?)/(\d+)$")
_LABEL_PREFIX = re.compile(r"^(priority|prio|type|kind) | priority$")


def recognises(record: JsonObject) -> bool:
    return _is_search(record) or ("title" in record and ("number" in record or bool(_address(record))))


def _is_search(record: JsonObject) -> bool:
    return "total_count" in record and "items" in record


def _address(issue: Mapping[str, Any]) -> re.Match[str] | None:
    return _ADDRESS.search(as_text(issue.get("html_url") or issue.get("url")))


def read(records: Iterable[JsonObject]) -> Source:
    source = Source(format="github")
    milestones: dict[tuple[str, str], JsonObject] = {}
    parents: dict[str, SourceItem] = {}
    for record in records:
        for issue in record["items"] if _is_search(record) else (record,):
            item = read_github_issue(issue, source.warnings)
            if item is None:
                source.skipped.append(f"#{issue.get('number')}: It is a pull request.")
                continue
            source.items.append(item)
            for child in _nodes_of(issue.get("subIssues")):
                parents[_place(_id(child, item.project), item.project)] = item
            if item.project and "milestone" in item.fields and isinstance(issue["milestone"], dict):
                milestones[item.project, item.fields["milestone"]] = issue["milestone"]
    for item in source.items:
        if not item.parent and (parent := parents.get(_place(item.id or "", item.project))):
            item.parent = (
                parent.id if parent.project == item.project else _place(parent.id or "", parent.project)
            )
    if len({item.project for item in source.items}) > 1:
        for item in source.items:
            _qualify(item)
    for item in source.items:
        item.project = item.project and item.project.partition("/")[2]
    for (repository, name), given in milestones.items():
        due = read_time(as_text(given.get("due_on") or given.get("dueOn")))
        values: JsonObject = {"name": name, "description": as_storable(given.get("description"))}
        values["due_date"] = due and due.date()
        project = source.projects.setdefault(repository.partition("/")[2], SourceProject())
        project.parts.setdefault("milestone", []).append(
            {key: value for key, value in values.items() if value}
        )
    return source


def _place(id: str, repository: str | None) -> str:
    """Each repository counts from 1."""
    return f"{repository or ''}{id}" if id.startswith("#") else id


def _qualify(item: SourceItem) -> None:
    full = partial(_place, repository=item.project)
    item.id, item.parent = item.id and full(item.id), item.parent and full(item.parent)
    item.depends_on = tuple(map(full, item.depends_on))
    item.links = tuple((kind, full(other)) for kind, other in item.links)


def read_github_issue(issue: Mapping[str, Any], warnings: list[str] | None = None) -> SourceItem | None:
    """One issue in either form, or None for a pull request. `issue` is left as it is.

    The item's id is like `#12`, and its project is `owner/repository` where the issue has a URL.
    """
    address = _address(issue)
    if issue.get("pull_request") or issue.get("isPullRequest") or (address and address[2] != "issues"):
        return None
    # The API's own addresses say nothing about the issue.
    record = {_REST_NAMES.get(key, key): value for key, value in issue.items() if not key.endswith("url")}
    number = record.pop("number", None) or (address and address[3])
    draft = Draft(
        record,
        number and f"#{as_text(number)}",
        record.pop("title", ""),
        [] if warnings is None else warnings,
    )
    item = draft.item
    item.project = repository = address[1] if address else None
    draft.describe("body")
    draft.refer([as_text(issue.get("html_url") or issue.get("url"))])
    item.created_at, item.updated_at = draft.time("created_at"), draft.time("updated_at")
    item.finished_at = draft.time("closed_at")
    _status(draft)
    _classify(draft)
    single = draft.several("assignee")
    record["assignees"] = [_name(each) for each in _nodes(draft, "assignees") or single]
    item.assignee = draft.person("assignees")
    for key in ("user", "closed_by"):
        record[key] = _name(record.get(key))
    item.creator = draft.person("user")
    draft.put("milestone", _name(record.pop("milestone", None)))
    if isinstance(record.get("reactions"), dict):
        record["reactions"] = {key: n for key, n in record["reactions"].items() if n and key != "url"}
    # In the REST form it is only a count.
    if not isinstance(record.get("comments"), int):
        item.comments = tuple(
            as_comment(
                each.get("body"),
                _name(each.get("author") or each.get("user")),
                each.get("createdAt") or each.get("created_at"),
            )
            for each in _nodes(draft, "comments")
        )
    parent = record.pop("parent", None) or {"url": issue.get("parent_issue_url")}
    item.parent = _id(parent, repository) or None
    item.depends_on = tuple(_id(each, repository) for each in _nodes(draft, "blocked_by"))
    item.links = tuple(("blocks", _id(each, repository)) for each in _nodes(draft, "blocking"))
    draft.refer(as_text(each.get("url")) for each in _nodes(draft, "closedByPullRequestsReferences"))
    return draft.finish()


def _status(draft: Draft) -> None:
    state, closed = draft.text("state"), draft.rest.pop("closed", None)
    if not state:
        state = "closed" if closed or draft.item.finished_at else "open"
        if closed is None and state == "open":
            draft.warn("The file has no state for it, so it is taken as open.")
    reason = plain(as_text(draft.rest.get("state_reason")))
    is_dropped = plain(state) == "closed" and reason in ("not planned", "duplicate")
    draft.status((reason if is_dropped else state).capitalize())


def _classify(draft: Draft) -> None:
    """GitHub has no priorities, and few repositories use its types, so labels stand for both."""
    draft.add("labels", map(_name, _nodes(draft, "labels")))
    for label in draft.fields.get("labels", ()):
        word = _LABEL_PREFIX.sub("", plain(label))
        if word in ("bug", "epic", "story"):
            draft.put("type", TYPES[word])
        elif len(word) > 1:
            draft.put("priority", PRIORITIES.get(word))
    draft.rest["type"] = _name(draft.rest.get("type"))
    draft.type("type")


def _nodes(draft: Draft, key: str) -> list[Any]:
    return _nodes_of(draft.rest.pop(key, None))


def _nodes_of(value: object) -> list[Any]:
    return as_list(value.get("nodes") if isinstance(value, dict) else value) if value else []


def _name(value: object) -> str:
    if isinstance(value, dict):
        value = value.get("login") or value.get("name") or value.get("title")
    return as_text(value).strip()


def _id(other: JsonObject, repository: str | None) -> str:
    if address := _address(other):
        return f"{'' if repository in (None, address[1]) else address[1]}#{address[3]}"
    return f"#{as_text(other['number'])}" if "number" in other else ""
