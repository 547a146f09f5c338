"""Every operation, as hosts need it. It is derived from the groups' methods."""

from collections.abc import Mapping

from todo_engine.domain.errors import NotFoundError, choices_hint, quoted
from todo_engine.operations.api_keys import ApiKeys
from todo_engine.operations.changes import Changes
from todo_engine.operations.comments import Comments
from todo_engine.operations.documents import Documents
from todo_engine.operations.enterprises import Enterprises
from todo_engine.operations.links import Links
from todo_engine.operations.members import Members
from todo_engine.operations.milestones import Milestones
from todo_engine.operations.plans import Plans
from todo_engine.operations.projects import Projects
from todo_engine.operations.releases import Releases
from todo_engine.operations.scopes import Scopes
from todo_engine.operations.sprints import Sprints
from todo_engine.operations.tasks import Tasks
from todo_engine.operations.work_items import WorkItems
from todo_engine.runtime.definition import Operation

_GROUPS = (
    Tasks,
    WorkItems,
    Comments,
    Links,
    Changes,
    Scopes,
    Plans,
    Sprints,
    Milestones,
    Releases,
    Documents,
    Projects,
    Members,
    ApiKeys,
    Enterprises,
)

#: What each group is about, by name.
GROUPS: Mapping[str, str] = frozendict({group.NAME: group.__doc__ or "" for group in _GROUPS})
CATALOG: Mapping[str, Operation] = frozendict(
    {operation.name: operation for group in _GROUPS for operation in group.OPERATIONS}
)


def find_operation(name: str) -> Operation:
    if name not in CATALOG:
        raise NotFoundError(f"There is no operation {quoted(name)}.", choices_hint(CATALOG, name))
    return CATALOG[name]
