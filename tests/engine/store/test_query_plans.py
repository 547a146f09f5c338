"""A call reads about as many rows as it shows, whatever other projects and enterprises hold."""

from contextlib import contextmanager
from itertools import combinations

from sqlalchemy import event

from tests.support import postgres
from tests.support.acme import Acme
from todo_engine import EngineContainer, Source, SourceItem
from todo_engine.store.postgres.text_search import BLOCK

LARGE, NEW, FEW_ROWS = 3_000, 900, 500
# After this many, the driver has prepared a statement and the server has settled on a plan for it.
REPEATS = 12
ROWS_READ = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE relnamespace = 'todo_engine'::regnamespace
"""
CALLS = [
    ("task_next", {}),
    ("change_list", {}),
    ("change_list", {"since": "24h"}),
    *(("task_list", {"sort": sort}) for sort in ("status", "title", "-created", "-updated", "due")),
]


def load(todo, project, size):
    todo.project.create(key=project)
    fields = {"labels": ["old"], "due_date": "2027-06-01"}
    items = [SourceItem(fields={"title": f"Task {n}", **fields}) for n in range(size)]
    todo.transfer.load(source=Source(format="test", items=items), project=project)


def _is_a_page(statement):
    return "LIMIT" in statement and "count(" not in statement


@contextmanager
def counting_rows(database):
    """Gives a list that gains the rows that the statement of each page reads."""
    counts = []

    def so_far(cursor):
        return cursor.connection.execute(ROWS_READ).fetchone()[0]

    def before(_connection, cursor, statement, *_):
        if _is_a_page(statement):
            counts.append(so_far(cursor))

    def after(_connection, cursor, statement, *_):
        if _is_a_page(statement):
            counts[-1] = so_far(cursor) - counts[-1]

    hooks = {"before_cursor_execute": before, "after_cursor_execute": after}
    for name, hook in hooks.items():
        event.listen(database, name, hook)
    yield counts
    for name, hook in hooks.items():
        event.remove(database, name, hook)


def test_a_small_or_new_project_pays_nothing_for_a_large_one(empty_postgres_url):
    container = EngineContainer(config={"database_url": empty_postgres_url})
    with container.engine() as engine, postgres.connect(empty_postgres_url) as admin:
        todo = Acme.create(engine).connect()
        load(todo, "LARGE", LARGE)
        # So far on that a search goes by blocks of rows.
        admin.execute(f"UPDATE todo_engine.enterprise SET last_pk = {3 * BLOCK}")
        todo.task.create(title="Sets off the store's own ANALYZE", project="LARGE")
        admin.execute("ANALYZE")
        load(todo, "NEW", NEW)
        for number in range(30):
            todo.task.create(title=f"Small {number}", priority="low", labels=[] if number else ["old"])
        cases = [(name, given | {"scope": key}) for name, given in CALLS for key in ("LARGE", "NEW", "WEB")]
        most = {}
        for name, arguments in (*cases, ("task_list", {"labels": ["old"], "scope": "WEB"})):
            with counting_rows(container.database()) as counts:
                for _ in range(REPEATS):
                    todo.call(name, arguments)
            most[f"{name} {arguments}"] = max(counts)
    assert {call: rows for call, rows in most.items() if not 0 < rows < FEW_ROWS} == {}


FILTERS = {
    "text": "task",
    "type": "task",
    "priority": "medium",
    "status": "todo",
    "blocked": False,
    "ready": True,
    "creator": "alice",
    "parent": "none",
    "updated_since": "2000-01-01",
    "due_before": "2099-01-01",
    "deleted": True,
}


@contextmanager
def counting_steps(path):
    """Gives an engine, and what says how many hundred instructions SQLite runs for a list."""
    container, steps = EngineContainer(config={"database_url": f"sqlite:///{path}"}), []

    def count(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 100)

    def cost(todo, **filters):
        steps.clear()
        todo.task.list(**filters)
        return len(steps)

    event.listen(container.database(), "connect", count)
    with container.engine() as engine:
        yield engine, cost


def test_on_sqlite_an_enterprise_pays_nothing_for_another(tmp_path):
    pairs = [dict(pair) for pair in combinations(FILTERS.items(), 2)]
    with counting_steps(tmp_path / "todo.db") as (engine, cost):
        neighbour, todo = (Acme.create(engine, slug).connect() for slug in ("giant", "acme"))
        load(todo, "OWN", 30)
        alone = [cost(todo, scope="acme", limit=1, **each) for each in pairs]
        load(neighbour, "LARGE", LARGE)
        beside = [cost(todo, scope="acme", limit=1, **each) for each in pairs]
    assert max(alone) > 0
    assert [each for each, was, now in zip(pairs, alone, beside, strict=True) if now > was + 20] == []


def test_on_sqlite_a_date_that_few_items_meet_does_not_read_the_others(tmp_path):
    with counting_steps(tmp_path / "todo.db") as (engine, cost):
        todo = Acme.create(engine, "acme").connect()
        load(todo, "LARGE", LARGE)
        costs = [
            cost(todo, scope=scope, sort=sort, **date)
            for date in ({"updated_since": "2099-01-01"}, {"due_before": "2000-01-01"})
            for scope in ("acme", "LARGE")
            for sort in ("status", "title")
        ]
        assert max(costs) < 20 < cost(todo, scope="LARGE", due_before="2099-01-01")


def test_a_date_that_over_a_thousand_items_meet_keeps_to_the_scope(acme, todo):
    load(todo, "LARGE", 1_010)
    undated = todo.task.create(title="A task with no date", project="LARGE")
    elsewhere = todo.task.create(title="A task elsewhere", due_date="2027-01-01")
    dates = {"due_before": "2099-01-01", "updated_since": "2000-01-01", "sort": "title", "limit": 1}
    assert todo.task.list(scope=acme.slug, **dates).items[0].id == elsewhere.id
    page = todo.task.list(scope="LARGE", **dates)
    assert (page.items[0].title, page.total_is_lower_bound) == ("Task 0", True)
    assert todo.task.list(id=undated.id, **dates).total == 0


def test_on_sqlite_a_broad_filter_in_another_order_reads_no_more_as_the_list_grows(tmp_path):
    broad = [{name: FILTERS[name]} for name in ("creator", "parent", "updated_since", "due_before")]
    with counting_steps(tmp_path / "todo.db") as (engine, cost):
        todo, costs = Acme.create(engine, "acme").connect(), []
        for project, size in (("FIRST", 1_100), ("LARGE", LARGE)):
            load(todo, project, size)
            costs.append([cost(todo, scope="acme", sort="title", **each) for each in broad])
    assert all(now < 1.3 * was for was, now in zip(*costs, strict=True)), costs


def test_a_broad_filter_in_another_order_has_the_matches_of_every_project(acme, todo, agent):
    load(todo, "LARGE", 600)
    made = [agent.task.create(title=f"Task {n} too", project=("WEB", "LARGE")[n % 2]).id for n in range(5)]
    filters = {"scope": acme.slug, "creator": "cursor", "sort": "title", "limit": 3}
    first = todo.task.list(**filters)
    rest = todo.task.list(**filters, cursor=first.next_cursor)
    assert ([each.id for each in (*first.items, *rest.items)], first.total) == (made, 5)
