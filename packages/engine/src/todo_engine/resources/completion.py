"""What could go in a resource's id or parameter, given how it starts."""

from typing import Unpack

from todo_engine.catalog import CATALOG
from todo_engine.domain.errors import InvalidError, choices_hint, quoted
from todo_engine.domain.items import LIVE, ItemBrief, split_item_id
from todo_engine.domain.members import NAME_SPACE, name_key
from todo_engine.domain.planning import CURRENT, PLAIN_KINDS
from todo_engine.domain.query import AllOf, Compare, Condition, equal, one_of
from todo_engine.domain.records import Alias, pk_of
from todo_engine.domain.values import DEFAULT_PAGE, LARGEST_PAGE
from todo_engine.resources.reading import find_resource
from todo_engine.runtime.definition import Group, ReadCall, reads
from todo_engine.runtime.work import Work
from todo_engine.workflow.listing import list_items
from todo_engine.workflow.plain_names import within

MEMBER_ARGUMENTS = ("assignee", "creator", "claimed_by")
ITEM_ARGUMENTS = ("work_item", "task", "parent", "depends_on")


class Completions(Group):
    """Not in the catalog: the protocols have their own request for it."""

    NAME = "resource"

    @reads()
    def complete(self, *, uri: str, argument: str, value: str = "", **_: Unpack[ReadCall]) -> tuple[str, ...]:
        resource, named = find_resource(uri)
        arguments = resource.query | {name: name for name in named}
        if argument not in arguments:
            raise InvalidError(
                f"{resource.uri} has no parameter {quoted(argument)}.", choices_hint(arguments, argument)
            )
        operation = CATALOG[resource.operation]
        name = operation.group if arguments[argument] == "id" else arguments[argument]
        if name in ITEM_ARGUMENTS:
            return _items(self._work, value.strip()[:200])
        # A resource with a scope of its own spans the projects, and so do its choices.
        project = None if "scope" in resource.defaults else pk_of(self._work.focus.project)
        schema = operation.input_schema["properties"][arguments[argument]]
        choices = schema.get("items", schema).get("enum") or _choices(
            self._work, name, schema["type"], value[:200], project
        )
        return tuple(each for each in choices if _plain(each).startswith(_plain(value)))[:LARGEST_PAGE]


def _plain(text: str) -> str:
    return name_key(text).replace("_", "").replace("-", "").replace(" ", "")


def _starting(field: str, start: str) -> Condition:
    return AllOf((Compare(field, ">=", name_key(start)), Compare(field, "<", name_key(start) + "\U0010ffff")))


def _choices(work: Work, name: str, value_type: str, start: str, project: int | None) -> list[str]:
    if value_type == "boolean":
        return ["true", "false"]
    if name in ("project", "scope"):
        return [each.key for each in work.projects]
    if name == "stage":
        projects = (each for each in work.projects if project in (None, each.pk))
        return list(dict.fromkeys(stage.name for each in projects for stage in each.stages))
    if name in MEMBER_ARGUMENTS:
        found = work.ledger.find(
            Alias, equal("space", NAME_SPACE), _starting("name", start), order=("name",), limit=LARGEST_PAGE
        )
        return [
            "me",
            "none",
            *(each.name for each in work.roster.members([alias.target for alias in found]).values()),
        ]
    if kind := PLAIN_KINDS.get(name.removesuffix("s")):
        where = [*within(work, kind, project), _starting("name_key", start)]
        labels = (each.label for each in work.ledger.find(kind, *where, order=kind.ORDER, limit=LARGEST_PAGE))
        return [*([CURRENT] if name == "sprint" else []), *dict.fromkeys(labels)]
    return []


def _items(work: Work, start: str) -> tuple[str, ...]:
    """The ids that start so, or else those of the items that have these words."""
    key, _, digits = start.upper().partition("-")
    projects = [
        each for each in work.projects if each.key == key or (each.key.startswith(start.upper()) and start)
    ]
    if not projects:
        return tuple(row.id for row in list_items(work, {"text": start or None}).items)
    if not digits:
        return tuple(row.id for row in list_items(work, {"project": [each.key for each in projects]}).items)
    number = (split_item_id(start) or (key, 0))[1]
    numbers = [number * 10**more + rest for more in range(3) for rest in range(10**more)] if number else []
    where = equal("project", projects[0].pk), one_of("number", numbers), LIVE
    return tuple(
        item.key for item in work.ledger.find(ItemBrief, *where, order=("number",), limit=DEFAULT_PAGE)
    )
