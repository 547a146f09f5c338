"""`colaflow://`: the same data in ColaFlow's words. An issue is a work item and a user is a member."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from todo_engine.domain.values import DEFAULT_PAGE, LARGEST_PAGE
from todo_engine.resources.resource import Reshape, Resource
from todo_engine.runtime.work import WHOLE_ENTERPRISE

Json = dict[str, Any]
RENAMED = {"item_count": "issueCount", "open_count": "openIssueCount"}


@lru_cache(512)
def _camel_key(key: str) -> str:
    return RENAMED.get(key) or re.sub(r"_(.)", lambda match: match[1].upper(), key)


def camel(value: Any) -> Any:
    if isinstance(value, list):
        return [camel(each) for each in value]
    if isinstance(value, dict):
        # The keys in `metadata` are the user's own.
        return {_camel_key(key): each if key == "metadata" else camel(each) for key, each in value.items()}
    return value


def _page(name: str, reshape_row: Reshape = lambda row, _: camel(row)) -> Reshape:
    def reshape(page: Json, arguments: Mapping[str, Any]) -> Json:
        rows = [reshape_row(row, arguments) for row in page.pop("items")]
        limit = min(arguments.get("limit") or DEFAULT_PAGE, LARGEST_PAGE)
        return {name: rows, **camel(page), "limit": limit, "offset": arguments.get("offset") or 0}

    return reshape


def _project(project: Json, _: object) -> Json:
    owner_id = project.pop("owner_id")
    return dict(camel(project | {"owner": owner_id and {"id": owner_id, "name": project["owner"]}}))


def _issue_row(row: Json, _: object) -> Json:
    return dict(camel(row)) | {"assignee": row.get("assignee"), "project": row["id"].rpartition("-")[0]}


def _sprint(sprint: Json | None) -> Json | None:
    if sprint is None:
        return None
    progress = sprint.pop("progress")
    statistics = {
        "totalIssues": progress["total"],
        "completedIssues": progress["done"],
        "inProgressIssues": progress["in_progress"],
        "inReviewIssues": progress["in_review"],
        "cancelledIssues": progress["cancelled"],
        "blockedIssues": progress["blocked"],
        "totalPoints": progress["points"],
        "completedPoints": progress["points_done"],
        "percentComplete": progress["percent"],
    }
    return {**camel(sprint), "statistics": statistics}


COLAFLOW = (
    Resource(
        "colaflow://projects.list",
        "projects",
        "Every project that you may see, with its owner and its counts of issues and members.",
        "project_list",
        "status limit offset cursor",
        {"limit": LARGEST_PAGE},
        _page("projects", _project),
    ),
    Resource(
        "colaflow://projects.get/{id}", "project", "One project in detail.", "project_get", reshape=_project
    ),
    Resource(
        "colaflow://issues.search",
        "issues",
        "Epics, stories, tasks and bugs in every project that you may see, unfinished first. "
        "With full=true, each has its claim: who is working on it.",
        "work_item_list",
        "status priority assignee type project q=text labels sprint milestone release parent ready blocked "
        "claimedBy=claimed_by stage dueBefore=due_before updatedSince=updated_since full "
        "sort limit offset cursor",
        {"scope": WHOLE_ENTERPRISE},
        _page("issues", _issue_row),
    ),
    Resource(
        "colaflow://issues.get/{id}",
        "issue",
        "One epic, story, task or bug, with its assignee, claim, parent and children.",
        "work_item_get",
        reshape=lambda issue, _: camel(issue),
    ),
    Resource(
        "colaflow://sprints.current",
        "current-sprint",
        "The sprint in progress, with its statistics; null if there is none.",
        "sprint_current",
        "project",
        reshape=lambda found, _: {
            "sprint": _sprint(found["sprint"]),
            "others": list(map(_sprint, found["others"])),
        },
    ),
    Resource(
        "colaflow://sprints.get/{id}",
        "sprint",
        "One sprint, by name or id, with its statistics.",
        "sprint_get",
        "project=scope",
        reshape=lambda sprint, _: {"sprint": _sprint(sprint)},
    ),
    Resource(
        "colaflow://users.list",
        "users",
        "The approved members: people, agents and teams.",
        "member_list",
        "project role kind limit offset cursor",
        {"approved": True, "limit": LARGEST_PAGE},
        _page("users"),
    ),
)
