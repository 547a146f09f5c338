"""Cases on graphs and texts at their extremes. Each has a project of its own beside the backlog."""

from itertools import cycle

from tests.benchmarks.backlog import COMMON_WORD, PEOPLE, Writer
from todo_engine import Source, SourceItem

MANY = 10_000
LEVELS = 20
LONG_ITEMS, LONG_TEXT = 100, 250_000


def _item(key, number, writer, fields=None, **more):
    return SourceItem(
        id=f"{key}-{number}", fields=writer.task() | {"assignee": None} | (fields or {}), **more
    )


def _wide(writer):
    """WIDE-1 is an epic with many children."""
    yield _item("WIDE", 1, writer, {"type": "epic"})
    yield from (_item("WIDE", n, writer, parent="WIDE-1") for n in range(2, MANY + 2))


def _chain(writer):
    """Each waits on the one before."""
    medium = {"priority": "medium"}
    yield _item("CHAIN", 1, writer, medium)
    yield from (_item("CHAIN", n, writer, medium, depends_on=(f"CHAIN-{n - 1}",)) for n in range(2, MANY + 1))


def _hub(writer):
    """Many wait on HUB-1, and HUB-2 waits on them all."""
    spokes = range(3, MANY // 2 + 3)
    yield _item("HUB", 1, writer)
    yield _item("HUB", 2, writer, depends_on=tuple(f"HUB-{n}" for n in spokes))
    yield from (_item("HUB", n, writer, depends_on=("HUB-1",)) for n in spokes)


def _deep(writer):
    yield _item("DEEP", 1, writer)
    yield from (_item("DEEP", n, writer, parent=f"DEEP-{n - 1}") for n in range(2, LEVELS))


def _long(writer):
    for number in range(1, LONG_ITEMS + 1):
        text = " ".join(writer.prose(200) for _ in range(400))[:LONG_TEXT]
        yield _item("LONG", number, writer, {"description": text})


PROJECTS = {"WIDE": _wide, "CHAIN": _chain, "HUB": _hub, "DEEP": _deep, "LONG": _long}


def extreme_cases(todo):
    writer = Writer(seed=4)
    for key in PROJECTS.keys() - {each.key for each in todo.project.list(limit=100).items}:
        todo.project.create(key=key)
        todo.transfer.load(source=Source(format="bench", items=list(PROJECTS[key](writer))), project=key)
    priorities = cycle(["critical", "low"])

    def new(project, **fields):
        return todo.task.create(title=writer.title(), project=project, **fields).id

    def pick(key, least, most):
        return f"{key}-{writer.random.randint(least, most)}"

    def reopened(id):
        todo.task.update(id=id, status="todo")
        return {"id": id}

    def live(id):
        if todo.work_item.list(id=id, deleted=True).items:
            todo.work_item.restore(id=id)
        return {"id": id}

    def undoable(id):
        change = {"of_correlation": f"bench-{writer.random.random()}", "actor": PEOPLE[0]}
        todo.task.update(id=id, priority="low")
        todo.task.update(id=id, priority="critical", correlation_id=change["of_correlation"])
        return change

    everywhere = {
        f"{name} in {key}": lambda key=key, arguments=arguments: {"scope": key, **arguments}
        for key in PROJECTS
        for name, arguments in (
            ("task_list", {}),
            ("task_next", {}),
            ("scope_search", {"query": COMMON_WORD}),
            ("change_list", {}),
            ("project_report", {}),
            ("plan_schedule", {}),
        )
    }
    return everywhere | {
        "work_item_get a wide epic": lambda: {"id": "WIDE-1"},
        "work_item_list its children": lambda: {"parent": "WIDE-1"},
        "task_list in it": lambda: {"scope": "WIDE-1"},
        "task_next in it": lambda: {"scope": "WIDE-1"},
        "task_next in it, with a claim": lambda: {"scope": "WIDE-1", "claim": True},
        "scope_search in it": lambda: {"scope": "WIDE-1", "query": COMMON_WORD},
        "change_list in it": lambda: {"scope": "WIDE-1"},
        "task_create in it": lambda: {"title": writer.title(), "parent": "WIDE-1"},
        "task_complete in it": lambda: {"id": new("WIDE", parent="WIDE-1")},
        "work_item_update its priority": lambda: {"id": "WIDE-1", "priority": next(priorities)},
        "work_item_move among its children": lambda: {
            "id": pick("WIDE", 2, 99),
            "after": pick("WIDE", 100, MANY),
        },
        "link_add among its children": lambda: {
            "id": pick("WIDE", 2, MANY),
            "target": new("WIDE", parent="WIDE-1"),
        },
        "work_item_get the end of a chain": lambda: {"id": f"CHAIN-{MANY}"},
        "task_create at its end": lambda: {"title": "x", "project": "CHAIN", "depends_on": [f"CHAIN-{MANY}"]},
        "link_add at its start": lambda: {"id": new("CHAIN"), "target": "CHAIN-2"},
        "link_add within it": lambda: {"id": pick("CHAIN", 10, 4_000), "target": pick("CHAIN", 5_000, MANY)},
        "task_complete its start": lambda: reopened("CHAIN-1"),
        "work_item_get a hub": lambda: {"id": "HUB-1"},
        "work_item_get a task with 5,000 prerequisites": lambda: {"id": "HUB-2"},
        "work_item_get one of them": lambda: {"id": pick("HUB", 3, MANY // 2)},
        "task_update the title of a hub": lambda: {"id": "HUB-1", "title": writer.title()},
        "task_update the title of its waiter": lambda: {"id": "HUB-2", "title": writer.title()},
        "task_create waiting on a hub": lambda: {"title": "x", "project": "HUB", "depends_on": ["HUB-1"]},
        "work_item_get 19 levels down": lambda: {"id": f"DEEP-{LEVELS - 1}"},
        "task_complete 20 levels down": lambda: {"id": new("DEEP", parent=f"DEEP-{LEVELS - 1}")},
        "work_item_get a long text": lambda: {"id": pick("LONG", 1, LONG_ITEMS)},
        "task_update its priority": lambda: {"id": pick("LONG", 1, LONG_ITEMS), "priority": next(priorities)},
        "task_update its title": lambda: {"id": pick("LONG", 1, LONG_ITEMS), "title": writer.title()},
        # These change thousands of items.
        "task_update the urgency of a whole chain": lambda: {
            "id": f"CHAIN-{MANY}",
            "priority": next(priorities),
        },
        "change_undo that": lambda: undoable(f"CHAIN-{MANY}"),
        "task_complete a hub": lambda: reopened("HUB-1"),
        "work_item_delete a wide epic": lambda: live("WIDE-1"),
        "work_item_restore it": lambda: {"id": todo.work_item.delete(**live("WIDE-1")).id},
    }
