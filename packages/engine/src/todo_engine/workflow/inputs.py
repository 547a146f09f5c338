"""The arguments that the operations on work items and on tasks share."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Literal, TypedDict

from todo_engine.domain.values import (
    ItemType,
    Level,
    Line,
    Markdown,
    Metadata,
    Name,
    Priority,
    ReferenceKind,
    Status,
    Title,
)
from todo_engine.runtime.definition import WriteCall
from todo_engine.runtime.paging import PageCall

ItemId = Annotated[Name, "An id such as WEB-42."]
InProject = Annotated[Name | None, "A project key, in place of the scope."]
ClaimNext = Annotated[bool, "Also claim the next task, and return it with its briefing."]
Criteria = Annotated[Sequence[str | int], "By text, by number from 1, or 'all'."]
Sort = Literal[
    "status", "priority", "order", "created", "updated", "due", "title",
    "-status", "-priority", "-order", "-created", "-updated", "-due", "-title",
]  # fmt: skip


class _CriterionText(TypedDict):
    text: Line


class CriterionInput(_CriterionText, total=False):
    checked: bool


class ReferenceInput(TypedDict):
    kind: ReferenceKind
    value: Line


class ItemValues(TypedDict, total=False):
    description: Annotated[Markdown, "Markdown."]
    type: ItemType
    status: Status
    priority: Priority
    assignee: Annotated[Name | None, "A member's name, 'me' or 'none'."]
    parent: Annotated[Name | None, "The id of the item that this is part of."]
    depends_on: Annotated[Sequence[Name], "Ids of all the items that must finish first."]
    labels: Sequence[Name]
    acceptance_criteria: Sequence[Line | CriterionInput]
    sprint: Name | None
    milestone: Name | None
    release: Name | None
    stage: Annotated[Name | None, "One of the project's own stages, which also sets the status."]
    documents: Annotated[Sequence[Title], "Titles or ids of the documents that it cites."]
    points: float | None
    estimate_hours: float | None
    start_date: Annotated[date | str | None, "YYYY-MM-DD."]
    due_date: Annotated[date | str | None, "YYYY-MM-DD."]
    defer_until: Annotated[date | str | None, "YYYY-MM-DD; not offered before that day (UTC)."]
    references: Annotated[Sequence[Line | ReferenceInput], "Branches, commits, pull requests and URLs."]
    metadata: Annotated[Metadata, "Your own JSON fields. Named keys are set, null removes one, others stay."]
    order: Annotated[float, "Lower comes first among equals."]


class ItemFields(ItemValues, WriteCall, total=False):
    force: Annotated[bool, "Start or finish it although it is blocked or has open children or criteria."]


class NewTask(ItemFields, total=False):
    project: Annotated[Name | None, "A project key; by default the parent's, or the one in scope."]


class NewItem(NewTask, total=False):
    level: Annotated[Level, "By default work for epics and stories, and task for the rest."]


class Conditional(WriteCall, total=False):
    expected_version: Annotated[int | None, "Refuse if the item's version is no longer this."]


class SharedEdit(ItemFields, total=False):
    """What makes sense for many items at once."""

    add_labels: Sequence[Name]
    remove_labels: Sequence[Name]
    add_criteria: Sequence[Line | CriterionInput]
    remove_criteria: Criteria
    check_criteria: Criteria
    uncheck_criteria: Criteria
    add_references: Sequence[Line | ReferenceInput]
    remove_references: Sequence[Line]
    add_documents: Sequence[Title]
    remove_documents: Sequence[Title]
    take_over: Annotated[bool, "Break someone else's live claim."]


class TaskEdit(SharedEdit, Conditional, total=False):
    title: Title


class ItemEdit(TaskEdit, total=False):
    level: Level


class TaskFilter(PageCall, total=False):
    status: Status | Sequence[Status] | None
    priority: Priority | Sequence[Priority] | None
    type: ItemType | Sequence[ItemType] | None
    assignee: Annotated[Name | Sequence[Name] | None, "Members' names, 'me' or 'none'."]
    labels: Annotated[Name | Sequence[Name] | None, "Has any of these."]
    parent: Annotated[Name | Sequence[Name] | None, "Directly under these ids, or 'none'."]
    sprint: Annotated[Name | Sequence[Name] | None, "Names, 'current' or 'none'."]
    milestone: Name | Sequence[Name] | None
    release: Name | Sequence[Name] | None
    stage: Name | Sequence[Name] | None
    documents: Annotated[Title | Sequence[Title] | None, "Cites any of these."]
    ready: Annotated[bool | None, "Can be started now."]
    blocked: bool | None
    text: Annotated[Line | None, "Has all these words, or words that start with them."]
    project: Annotated[Name | Sequence[Name] | None, "Project keys, in place of the scope."]
    id: Annotated[Name | Sequence[Name] | None, "Only these items."]
    depends_on: Annotated[Name | Sequence[Name] | None, "Waits directly on any of these ids."]
    creator: Name | Sequence[Name] | None
    claimed_by: Annotated[Name | Sequence[Name] | None, "The holder, or the person it acts for."]
    metadata: Annotated[Metadata | None, "Has each of these keys with this value."]
    updated_since: Annotated[Name | None, "A time, or an age such as 24h or 7d."]
    due_before: Annotated[date | str | None, "YYYY-MM-DD."]
    deleted: Annotated[bool | None, "List deleted items instead."]
    sort: Annotated[Sort | None, "By default status (unfinished first), then priority and order."]
    full: Annotated[bool | None, "Whole items in place of short rows."]


class ItemFilter(TaskFilter, total=False):
    level: Level | None
