"""Made from RESOURCES and CATALOG, so that whatever is added to them is tested too."""

import json

import pytest
from sqlalchemy import event

from tests.support.acme import Acme
from tests.support.borders import SECRET, furnish
from todo_engine import CATALOG, RESOURCES, EngineContainer, InvalidError, NotFoundError

PAGED = [each for each in RESOURCES if "cursor" in each.query]


def uri_of(resource, names):
    group = CATALOG[resource.operation].group
    if resource.is_concrete:
        return resource.uri
    return resource.uri.format(
        id=getattr(names, {"work_item": "parent", "sprint": "running"}.get(group, group))
    )


def rows_of(page):
    return next(value for value in page.values() if isinstance(value, list))


def test_unknown_resources_ids_and_parameters_are_refused(acme, todo):
    names = furnish(acme, "WEB")
    with pytest.raises(NotFoundError, match="no resource"):
        todo.read("colaflow://issues.list")
    for resource in RESOURCES:
        with pytest.raises(InvalidError, match="colour"):
            todo.read(f"{uri_of(resource, names)}?colour=red")
        for name in {"status", "priority", "role", "limit", "offset", "cursor"} & resource.query.keys():
            for value in ("nonsense", "-1", "%00", "%ff"):
                with pytest.raises(InvalidError):
                    todo.read(f"{resource.uri}?{name}={value}")
        if not resource.is_concrete:
            with pytest.raises(NotFoundError, match="NIL-1"):
                todo.read(resource.uri.format(id="NIL-1"))


def test_bytes_that_are_not_text_are_refused_and_not_replaced(todo):
    with pytest.raises(InvalidError, match="UTF-8"):
        todo.read("colaflow://issues.search?q=caf%e9")


@pytest.mark.parametrize("border", ["enterprise", "project"])
def test_nothing_is_read_or_suggested_across_a_border(engine, acme, todo, border):
    ours = furnish(acme, "WEB")
    theirs = furnish(Acme.create(engine) if border == "enterprise" else acme, "ZZZ", SECRET, by_uuid=True)
    if border == "project":
        todo.member.update(id="bob", projects=["WEB"])
    bob, seen = acme.connect("bob", scope=None), []
    for resource in RESOURCES:
        seen.append(acme.connect("bob").read(uri_of(resource, ours)))
        if not resource.is_concrete:
            with pytest.raises(NotFoundError):
                bob.read(uri_of(resource, theirs))
        elif resource.operation != "project_spec":
            seen.append(bob.read(resource.uri))
        if "project" in resource.query:
            with pytest.raises(NotFoundError):
                bob.read(f"{uri_of(resource, ours)}?project=ZZZ")
        for argument in (*resource.query, *([] if resource.is_concrete else ["id"])):
            seen += [bob.suggest(resource.template, argument, start) for start in ("", "z")]
    assert "plain" in json.dumps(seen)
    assert SECRET not in json.dumps(seen)
    assert "ZZZ" not in json.dumps(seen)


def grow(todo, number):
    """One more of everything, with each reference that a row can have."""
    name = f"N{number}"
    todo.member.create(name=name, projects=["WEB"])
    todo.member.create(name=f"Team {name}", kind="team", members=[name])
    todo.project.create(key=name, owner=name)
    todo.sprint.start(id=todo.sprint.create(name=f"Own {name}", project=name).id)
    for group in (todo.sprint, todo.milestone, todo.release):
        group.create(name=name)
    todo.document.create(title=name, kind="requirement", body="walrus")
    first = todo.task.create(title="walrus", status="in_progress", sprint="current", due_date="2027-01-01")
    plans = {"sprint": name, "milestone": name, "release": name, "documents": [name]}
    task = todo.task.create(title="walrus", parent="WEB-1", assignee=name, depends_on=[first.id], **plans)
    todo.link.add(id="WEB-1", target=first.id, type="relates")
    for each in ("WEB-1", task.id):
        todo.comment.add(id=each, body="walrus")


def plant(todo):
    todo.work_item.create(title="Story", type="story")
    todo.sprint.start(id=todo.sprint.create(name="Now").id)
    for number in (1, 2):
        grow(todo, number)


@pytest.mark.parametrize("resource", PAGED, ids=lambda each: each.name)
def test_a_cursor_neither_skips_nor_repeats_while_others_write(todo, resource):
    plant(todo)
    before = [row["id"] for row in rows_of(todo.read(resource.uri))]
    assert [row["id"] for row in rows_of(todo.read(f"{resource.uri}?offset=1&limit=2"))] == before[1:3]
    seen, cursor = [], ""
    while cursor is not None:
        page = todo.read(f"{resource.uri}?limit=2&cursor={cursor}")
        seen, cursor = (
            [*seen, *(row["id"] for row in rows_of(page))],
            page["nextCursor" if "limit" in page else "next_cursor"],
        )
        todo.task.create(title="Ahead", status="in_progress", priority="critical", order=0)
        todo.project.create(key=f"A{99 - len(seen)}")
        todo.member.create(name=f"New {len(seen)}")
    assert [each for each in seen if each in before] == before


def test_no_read_runs_more_queries_for_more_rows(shared_url, clock):
    container, statements = EngineContainer(config={"database_url": shared_url}), []
    container.clock.override(clock)
    event.listen(container.database(), "before_cursor_execute", lambda *call: statements.append(call[2]))
    ids = {"work_item": "WEB-1", "project": "WEB", "sprint": "Now"}
    uris = [each.uri.format(id=ids.get(CATALOG[each.operation].group)) for each in RESOURCES]
    calls = [
        (name, {"limit": 100}) for name in CATALOG if name.endswith("_list") and name != "enterprise_list"
    ]
    calls = [(name, given | ({"id": "WEB-1"} if name == "comment_list" else {})) for name, given in calls]
    calls += [("task_list", {"full": True}), ("scope_search", {"query": "walrus", "limit": 100})]
    calls += [("project_report", {}), ("sprint_current", {"scope": "/"})]

    def cost(todo, read, *arguments):
        # A change to the roster empties the process's copy of it, which would hide queries.
        todo.project.update(description=str(len(statements)))
        before = len(statements)
        result = read(*arguments)
        # A list that fits in one page skips its count.
        counted = bool(getattr(result, "next_cursor", None))
        return len(statements) - before - counted

    def costs(todo):
        return {uri: cost(todo, todo.read, uri) for uri in uris} | {
            str(call): cost(todo, todo.call, *call) for call in calls
        }

    with container.engine() as engine:
        todo = Acme.create(engine).connect()
        plant(todo)
        few = costs(todo)
        for number in range(3, 7):
            grow(todo, number)
        assert min(few.values()) > 0
        assert {name: (few[name], n) for name, n in costs(todo).items() if n > few[name]} == {}
