"""Work items for coding agents and people, on PostgreSQL or SQLite. Only these names are public."""

import logging

from todo_engine.catalog import CATALOG, GROUPS, find_operation
from todo_engine.client import Todo
from todo_engine.domain.api_keys import ApiKey
from todo_engine.domain.enterprises import Enterprise
from todo_engine.domain.errors import (
    ConflictError,
    ForbiddenError,
    InternalError,
    InvalidError,
    NotFoundError,
    RateLimitedError,
    TodoEngineError,
    TooLargeError,
    UnauthorizedError,
    UnavailableError,
    choices_hint,
)
from todo_engine.domain.item_views import Comment, Completion, ItemDetail, ItemRow, Link, NextTask, WorkItem
from todo_engine.domain.journal import Change
from todo_engine.domain.members import Member
from todo_engine.domain.planning import Document, Milestone, Release, Remaining, Sprint
from todo_engine.domain.projects import Project
from todo_engine.domain.sessions import Scope
from todo_engine.domain.values import (
    LARGEST_IMPORT,
    LARGEST_REQUEST,
    ItemType,
    LinkType,
    Priority,
    Role,
    Status,
)
from todo_engine.engine import TodoEngine
from todo_engine.runtime.definition import Operation
from todo_engine.runtime.folder import PIN_FILE, Folder
from todo_engine.runtime.paging import Page
from todo_engine.runtime.presenter import as_json
from todo_engine.runtime.settings import Settings
from todo_engine.runtime.sign_in import Membership
from todo_engine.runtime.write_threads import WriteThreads
from todo_engine.store.interface import ProjectStore
from todo_engine.workflow.searching import Hit

# Most commands need none of these, and the container imports SQLAlchemy.
lazy from todo_engine.checking.doctor import Diagnosis
lazy from todo_engine.container import EngineContainer
lazy from todo_engine.loading.plans import AppliedPlan, PlanItem
lazy from todo_engine.loading.sources import (
    ImportReport,
    Person,
    Source,
    SourceComment,
    SourceItem,
    SourceProject,
)
lazy from todo_engine.resources import RESOURCES
lazy from todo_engine.resources.resource import Resource
lazy from todo_engine.resources.subscriptions import Subscriptions
lazy from todo_engine.undoing.undo import Undone
lazy from todo_engine.workflow.forecast import Forecast
lazy from todo_engine.workflow.reporting import ProjectReport
lazy from todo_engine.workflow.schedule import Schedule, Scheduled

__version__ = "0.1.0"
__all__ = [
    "CATALOG",
    "GROUPS",
    "LARGEST_IMPORT",
    "LARGEST_REQUEST",
    "PIN_FILE",
    "RESOURCES",
    "ApiKey",
    "AppliedPlan",
    "Change",
    "Comment",
    "Completion",
    "ConflictError",
    "Diagnosis",
    "Document",
    "EngineContainer",
    "Enterprise",
    "Folder",
    "ForbiddenError",
    "Forecast",
    "Hit",
    "ImportReport",
    "InternalError",
    "InvalidError",
    "ItemDetail",
    "ItemRow",
    "ItemType",
    "Link",
    "LinkType",
    "Member",
    "Membership",
    "Milestone",
    "NextTask",
    "NotFoundError",
    "Operation",
    "Page",
    "Person",
    "PlanItem",
    "Priority",
    "Project",
    "ProjectReport",
    "ProjectStore",
    "RateLimitedError",
    "Release",
    "Remaining",
    "Resource",
    "Role",
    "Schedule",
    "Scheduled",
    "Scope",
    "Settings",
    "Source",
    "SourceComment",
    "SourceItem",
    "SourceProject",
    "Sprint",
    "Status",
    "Subscriptions",
    "Todo",
    "TodoEngine",
    "TodoEngineError",
    "TooLargeError",
    "UnauthorizedError",
    "UnavailableError",
    "Undone",
    "WorkItem",
    "WriteThreads",
    "as_json",
    "choices_hint",
    "find_operation",
]

# Without a handler, Python would print the log of refusals in apps that have not asked for it.
logging.getLogger(__name__).addHandler(logging.NullHandler())
