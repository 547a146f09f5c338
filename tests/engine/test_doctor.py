"""The doctor finds each kind of harm that is done to a store behind the engine's back."""

import sqlite3
from contextlib import closing

import pytest

from tests.benchmarks.bare_sql import connect
from tests.support.acme import Acme, open_engine
from todo_engine import NotFoundError

DERIVED = {
    "UPDATE work_item SET blocked = false WHERE key = 'WEB-3'": "In WEB-3, blocked is False, not True.",
    "UPDATE work_item SET workable = true WHERE key = 'WEB-3'": "In WEB-3, workable is True, not False.",
    "UPDATE work_item SET urgency = 3 WHERE key = 'WEB-2'": "In WEB-2, urgency is low, not critical.",
    "UPDATE work_item SET open_children = 0 WHERE key = 'WEB-1'": "In WEB-1, open_children is 0, not 2.",
    "UPDATE work_item SET comment_count = 4 WHERE key = 'WEB-2'": "In WEB-2, comment_count is 4, not 1.",
    "UPDATE tally SET amount = amount + 2 WHERE type = 'epic'": "(tally) needs -2 in amount",
    "UPDATE flow SET completed = 0": "(flow) needs +0 in amount, +0 in points, +1 in completed",
    "UPDATE change SET was_latest = false": "In journal entry 1, was_latest is False, not True.",
    "UPDATE enterprise SET latest_at = NULL": "The journal's latest time is 2",
    "DELETE FROM search": "Search has the wrong words, or none, for the comment",
    "UPDATE search SET words = '1_stale'": "Search has the wrong words, or none, for the work item WEB-3.",
}
WRITTEN = {
    "UPDATE work_item SET title = 'x' WHERE key = 'WEB-2'": "WEB-2 differs from its journal in title.",
    "UPDATE member SET role = 'admin'": "member bob differs from its journal in role.",
    "UPDATE comment SET body = 'x'": "comment WEB-2 differs from its journal in body.",
    "UPDATE work_item SET parent = pk WHERE key = 'WEB-1'": "WEB-1 has no way up",
    "DELETE FROM work_item WHERE key = 'WEB-4'": "2 entries about items that are missing.",
    "UPDATE work_item SET number = 9 WHERE key = 'WEB-2'": "WEB-2 is stored under the number 9.",
    "DELETE FROM link": "A blocks link to WEB-3 is in the journal, and not the store.",
    "DELETE FROM comment": "The comment WEB-2 is in the journal, and not the store.",
    "DELETE FROM change WHERE id = 'WEB-4'": "The journal has nothing on the work item WEB-4.",
    "DELETE FROM change WHERE cursor = 1": "The journal should have the entries 1 to",
    "INSERT INTO link SELECT enterprise, target, source, type FROM link": "These wait on each other: WEB-",
}


@pytest.fixture
def engine(empty_url):
    with open_engine(empty_url) as opened:
        todo = Acme.create(opened, "acme").connect()
        todo.work_item.create(title="Epic", type="epic")
        todo.task.create(title="First", parent="WEB-1", points=0.1)
        todo.task.create(title="Second", parent="WEB-1", priority="critical", depends_on=["WEB-2"])
        todo.comment.add(id="WEB-2", body="A note")
        todo.task.complete(id=todo.task.create(title="Loose").id)
        yield opened


def harm(url, statement):
    with closing(connect(url)) as connection:
        connection.execute(statement)


def test_a_sound_store_has_no_faults(engine):
    found = engine.doctor()
    assert (found.enterprises, found.items, found.faults, found.findings) == (1, 4, 0, ())
    assert found.changes == engine.connect(scope="acme").change.list().total
    with pytest.raises(NotFoundError, match="no enterprise 'other'"):
        engine.doctor(enterprise="other")


def test_a_wrong_derived_value_is_found_and_repaired(engine, empty_url):
    for statement, finding in DERIVED.items():
        harm(empty_url, statement)
        found = engine.doctor()
        assert finding in " ".join(found.findings)
        assert found == engine.doctor(repair=True)
        assert found.repairable == found.faults
        assert engine.doctor().findings == ()
    assert [hit.id for hit in engine.connect(scope="acme").scope.search(query="second").items] == ["WEB-3"]


def test_a_change_that_the_journal_lacks_is_found_and_left(engine, empty_url):
    with closing(connect(empty_url)) as connection:
        tables = ("work_item", "member", "comment", "link", "change")
        for table in tables:
            connection.execute(f"CREATE TEMP TABLE kept_{table} AS SELECT * FROM {table}")
        for statement, finding in WRITTEN.items():
            connection.execute(statement)
            assert finding in " ".join(engine.doctor().findings)
            restore = [f"DELETE FROM {t}; INSERT INTO {t} SELECT * FROM kept_{t}" for t in tables]
            for each in f"BEGIN; {'; '.join(restore)}; COMMIT".split(";"):
                connection.execute(each)
    harm(empty_url, "UPDATE enterprise SET last_pk = last_pk - 1")
    assert "WEB-4 has an internal number that will be given out again" in engine.doctor().findings[0]
    assert engine.doctor(repair=True).findings == engine.doctor().findings != ()


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_a_damaged_index_is_found(engine, empty_url):
    engine.close()
    path = empty_url.removeprefix("sqlite:///")
    with closing(sqlite3.connect(path)) as connection:
        size = connection.execute("PRAGMA page_size").fetchone()[0]
        (page,) = connection.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'work_item_by_title'"
        ).fetchone()
    with open(path, "r+b") as file:  # noqa: PTH123
        file.seek((page - 1) * size)
        content = file.read(size)
        file.seek((page - 1) * size)
        file.write(content.replace(b"Second", b"Sekond"))
    with open_engine(empty_url) as reopened:
        assert "is damaged: row 3 missing from index work_item_by_title" in reopened.doctor().findings[0]
