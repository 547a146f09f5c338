"""A call reads about as many rows as it shows, whichever project PostgreSQL last sampled or planned for."""

from contextlib import contextmanager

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
    items = [SourceItem(fields={"title": f"Task {n}", "labels": ["old"]}) for n in range(size)]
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
