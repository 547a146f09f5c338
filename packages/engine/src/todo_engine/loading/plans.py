"""Applying a plan: nested items in, with every problem reported at once."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from attrs import frozen

from todo_engine.domain.errors import InvalidError, TodoEngineError, TooLargeError, quoted
from todo_engine.domain.item_views import NextTask
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.values import LIST_LIMIT, Level, Name, Title
from todo_engine.loading.entries import Entry
from todo_engine.loading.loader import Loader
from todo_engine.runtime.arguments import Unread, fields_of, read_mapping
from todo_engine.runtime.work import Work
from todo_engine.workflow.inputs import ItemValues
from todo_engine.workflow.item_fields import is_none
from todo_engine.workflow.similar import similar_items

MOST_PROBLEMS_SHOWN = 50
# Looking for similar titles costs a query for each new item.
MOST_COMPARED = 50


class PlanItem(ItemValues, total=False):
    ref: Annotated[Name, "Its name in this plan, for parent and depends_on. By default its title."]
    title: Title
    level: Level
    children: Annotated[Sequence[PlanItem], Unread, "Items of this same form, under this one."]


@frozen(kw_only=True)
class AppliedPlan:
    SPARSE = ("dry_run", "notices", "similar", "next")

    # From each ref to its item's id. After a dry run, the ids that they would get.
    ids: dict[str, str]
    created: int
    updated: int
    unchanged: int
    # Give it to change_undo to take the plan back.
    correlation_id: str
    dry_run: bool = False
    # What was left as it is, although the plan has it otherwise.
    notices: tuple[str, ...] = ()
    # By ref, the ids of open items with nearly the same title.
    similar: dict[str, tuple[str, ...]] | None = None
    next: NextTask | None = None


def apply_plan(work: Work, items: Sequence[Any], name: str | None, project_key: str | None) -> AppliedPlan:
    project = work.project(project_key)
    loader = Loader(work, None if name is None else f"plan:{project.pk}:{name.strip().casefold()}")
    problems = loader.outcome.problems
    entries: dict[str, Entry] = {}
    for count, entry in enumerate(_entries(items, "items", None, project, problems), 1):
        if count > LIST_LIMIT.most:
            raise TooLargeError(
                f"The plan has more than {LIST_LIMIT.most:,} items, which is the limit.", "Split it."
            )
        if entries.setdefault(entry.ref, entry) is not entry:
            problems.append((entry.ref, "Two items have this ref, or this title and no ref."))
    new = [entry for entry in entries.values() if not loader.knows(entry.ref)]
    for entry in new:
        if "title" not in entry.fields:
            problems.append((entry.ref, "It needs a title."))
        if "parent" not in entry.fields and project_key is None and work.focus.item:
            entry.fields["parent"] = work.focus.item.uuid
    compared = new if len(new) <= MOST_COMPARED else ()
    similar = {
        entry.ref: similar_items(work, project.pk, entry.fields.get("title", "")) for entry in compared
    }
    outcome = loader.load(list(entries.values()))
    if problems:
        raise _refusal(problems)
    assert work.ledger.stamp is not None
    return AppliedPlan(
        ids={ref: outcome.items[ref][1] for ref in entries if ref in outcome.items},
        created=len(outcome.created),
        updated=len(outcome.updated),
        unchanged=len(outcome.unchanged),
        correlation_id=work.ledger.stamp.correlation_id,
        notices=tuple(f"{ref}: {text}" for ref, text in outcome.notices),
        similar={ref: tuple(each.key for each in found) for ref, found in similar.items() if found} or None,
    )


def _entries(
    items: Sequence[Any],
    place: str,
    parent: str | None,
    project: ProjectRecord,
    problems: list[tuple[str, str]],
) -> Iterator[Entry]:
    pending = [(item, f"{place}[{number}]", parent) for number, item in enumerate(items)][::-1]
    while pending:
        item, position, above = pending.pop()
        try:
            given = _as_meant(read_mapping(item, "The item"))
            fields, errors = fields_of(PlanItem).read_each(given, "An item")
            # A title that cannot be read is one problem, and not also a missing one.
            fields |= {"title": position} if "title" in given.keys() - fields.keys() else {}
        except TodoEngineError as error:
            fields, errors = {"title": position}, [error]
        ref = fields.pop("ref", None) or fields.get("title") or position
        problems += [(ref, f"{error.message} {error.hint}") for error in errors]
        if "parent" in fields and is_none(fields["parent"]):
            fields["parent"] = None
        if above is not None:
            if fields.get("parent") not in (None, above):
                problems.append((ref, f"It is nested under {quoted(above)} and also names another parent."))
            fields["parent"] = above
        children = fields.pop("children", ())
        pending += [(child, f"{ref}.children[{number}]", ref) for number, child in enumerate(children)][::-1]
        yield Entry(ref=ref, project=project, fields=fields)


def _as_meant(given: Mapping[str, Any]) -> dict[str, Any]:
    """Models number their items, and write null for what an item lacks."""

    def named(value: Any) -> Any:
        return str(value) if type(value) is int else value

    item = {
        name: value for name, value in given.items() if value is not None or name not in ("ref", "children")
    }
    for name in item.keys() & {"ref", "parent", "depends_on"}:
        value = item[name]
        item[name] = [*map(named, value)] if isinstance(value, list | tuple) else named(value)
    return item


def _refusal(problems: Sequence[tuple[str, str]]) -> InvalidError:
    lines = [f"- {ref[:80]}: {text}" for ref, text in problems[:MOST_PROBLEMS_SHOWN]]
    if len(problems) > len(lines):
        lines.append(f"- and {len(problems) - len(lines):,} more")
    count = "a problem" if len(problems) == 1 else f"{len(problems):,} problems"
    return InvalidError(
        "\n".join([f"The plan has {count}:", *lines]), "Nothing was written. Mend them and send it again."
    )
