"""The shapes of store that are timed. Each fills an empty database."""

from contextlib import closing

from tests.benchmarks import backlog, copies
from tests.benchmarks.bare_sql import connect
from tests.support import postgres
from tests.support.acme import open_engine
from todo_engine import Source, SourceItem

LARGEST_GENERATED = 10_000
TINY = 100
TENANTS = 1_000


def one_project(url, size):
    backlog.fill(url, min(size, LARGEST_GENERATED))
    if size > LARGEST_GENERATED:
        copies.multiply(url, size // LARGEST_GENERATED)


def beside_a_giant(url, size):
    one_project(url, size)
    with closing(connect(url)) as connection:
        connection.execute("UPDATE enterprise SET slug = 'giant'")
    backlog.fill(url, TINY)


def beside_a_giant_project(url, size):
    one_project(url, size)
    with closing(connect(url)) as connection:
        connection.execute("UPDATE project SET key = 'GIANT' WHERE key = 'BEN'")
    backlog.fill(url, TINY, found=False)


def many_tenants(url, size):
    writer = backlog.Writer(seed=3)
    with open_engine(url) as engine:
        for number in range(TENANTS - 1):
            if number == TENANTS // 2:
                backlog.fill(url, TINY)
            engine.connect().enterprise.create(slug=f"tenant-{number}", admin=backlog.PEOPLE[0])
            admin = engine.connect(scope=f"tenant-{number}", actor=backlog.PEOPLE[0])
            admin.project.create(key="BEN")
            items = [SourceItem(fields=writer.task() | {"assignee": None}) for _ in range(size // TENANTS)]
            admin.transfer.load(source=Source(format="bench", items=items), project="BEN")


SHAPES = {
    "project": one_project,
    "sibling": beside_a_giant_project,
    "neighbour": beside_a_giant,
    "tenants": many_tenants,
}


def fill(url, shape, size):
    """Gives the size of the backlog that is timed. What an earlier run has filled is left as it is."""
    with open_engine(url) as engine:
        engine.upgrade()
    with closing(connect(url)) as connection:
        is_empty = not connection.execute("SELECT count(*) FROM enterprise").fetchone()[0]
    if is_empty:
        SHAPES[shape](url, size)
        if not url.startswith("sqlite"):
            # What autovacuum does within a minute on a running server.
            with postgres.connect(url) as connection:
                connection.execute("VACUUM ANALYZE")
    return size if shape == "project" else TINY
