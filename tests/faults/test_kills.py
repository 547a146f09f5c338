"""One kill of each kind, and proof that the checks can fail. `nox -s faults` makes hundreds."""

import random

import pytest

from tests.faults.databases import empty_database
from tests.faults.kills import SCENES, Life, one_life
from tests.faults.writers import Writer
from tests.support.acme import Acme, open_engine
from todo_engine import as_json


def test_kills_lose_no_acknowledged_write_and_leave_none_half_done(cluster_or_none):
    victims = ["host", "host", "database", "database", "host"] if cluster_or_none else ["host"] * len(SCENES)
    kills = one_life(cluster_or_none, random.Random(1), dict.fromkeys(SCENES, 0.02), iter(victims))
    assert any(each.mid_write for each in kills)
    assert any(each.unanswered for each in kills)
    assert any(each.acknowledged for each in kills)


@pytest.fixture
def life():
    """With one writer, whose plan has been made and not acknowledged."""
    with empty_database() as (database, folder), open_engine(database.url) as engine:
        life, writer = Life(database, folder, None, None), Writer()
        life.todo = Acme.create(engine, "acme").connect()
        steps = writer.steps(lambda *call: as_json(life.todo.call(*call)), random.Random(1))
        next(steps), next(steps)
        before = writer.acknowledged
        next(steps)
        writer.acknowledged, writer.pending = before, ("plan_apply", writer.acknowledged)
        life.writers.append(writer)
        yield life


def test_an_unanswered_write_may_be_whole_and_must_then_stay(life):
    assert life.check() == 1
    life.todo.work_item.delete(id="WEB-2")
    with pytest.raises(AssertionError, match="Lost or half done"):
        life.check()


@pytest.mark.parametrize("missing", ["WEB-1", "WEB-3"], ids=["lost", "half done"])
def test_the_check_notices_a_missing_item(life, missing):
    life.todo.work_item.delete(id=missing)
    with pytest.raises(AssertionError, match="Lost or half done"):
        life.check()


def test_the_check_asks_the_doctor(life):
    life.database.run("UPDATE work_item SET blocked = 0")
    with pytest.raises(AssertionError, match="blocked is False, not True"):
        life.check()
