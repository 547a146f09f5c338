"""What every `ProjectStore` must do."""

import random
import threading
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from attrs import evolve

from todo_engine import ConflictError, EngineContainer, UnavailableError
from todo_engine.domain.counts import Flow
from todo_engine.domain.enterprises import EnterpriseRecord
from todo_engine.domain.items import Criterion, Item, ItemBrief, LinkRecord
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import After, AllOf, Among, AnyOf, Compare, Matches, Not, equal, one_of
from todo_engine.domain.records import new_uuid
from todo_engine.domain.words import Term

NOW = datetime(2027, 3, 1, 9, 0, 0, 123456, tzinfo=UTC)
# So many rows are written by another thread.
RELAYED = 2_222


def identity(pk):
    return {"pk": pk, "uuid": new_uuid(), "created_at": NOW, "updated_at": NOW}


def item(pk, **fields):
    return Item(
        **identity(pk), **{"project": 1, "number": pk, "key": f"A-{pk}", "title": "x", "order": pk} | fields
    )


def found(store):
    with store.found(EnterpriseRecord(**identity(0), slug=new_uuid(), name="x", roster_token="t")) as (tx, _):
        tx.insert([ProjectRecord(**identity(1), key="A", name="A")])
        return tx.enterprise.pk


@pytest.fixture
def store(shared_url):
    opened = EngineContainer(config={"database_url": shared_url, "lock_timeout_seconds": 0.3}).store()
    yield opened
    opened.close()


@pytest.fixture
def tenant(store):
    return found(store)


def pks(store, tenant, *where, **options):
    with store.read(tenant) as tx:
        return [each.pk for each in tx.find(ItemBrief, *where, **{"order": ("pk",)} | options)]


def test_a_record_comes_back_equal(store, tenant):
    record = item(
        2,
        title="é\n'\"\\%",
        labels=("b", "a"),
        acceptance_criteria=(Criterion("c", checked=True),),
        metadata={"z": 1.0, "a": [None]},
        points=0.5,
        due_date=date(1, 1, 1),
        lease_until=NOW.astimezone(timezone(timedelta(hours=9))),
        status="in_review",
    )
    with store.write(tenant) as tx:
        tx.insert([record])
    with store.read(tenant) as tx:
        (stored,) = tx.find(Item)
    assert stored == record
    assert (list(stored.metadata), stored.lease_until.tzinfo) == (["z", "a"], UTC)


def test_conditions_and_orders(store, tenant):
    with store.write(tenant) as tx:
        tx.insert(
            [
                item(2, title="b", status="done"),
                item(3, title="B", parent=2, blocked=True),
                item(4, title="é"),
            ]
        )
        tx.insert([LinkRecord(source=2, type="blocks", target=4)])
    cases = [
        (equal("parent", None), [2, 4]),
        (equal("blocked", True), [3]),
        (Compare("status", "<", "done"), [3, 4]),
        (one_of("status", ["done", "backlog"]), [2]),
        (one_of("title", ["b", "é"]), [2, 4]),
        (one_of("pk", []), []),
        (one_of("parent", [None, 2, 9]), [2, 3, 4]),
        (Not(equal("parent", 2)), [2, 4]),
        (AnyOf(()), []),
        (AnyOf((equal("pk", 2), AllOf((equal("pk", 3), equal("blocked", False))))), [2]),
        (Among("pk", LinkRecord, "target", (equal("source", 2),)), [4]),
        (After(("title", "pk"), ("B", 3)), [2, 4]),
        (Compare("created_at", ">", NOW), []),
    ]
    for condition, expected in cases:
        assert pks(store, tenant, condition) == expected, condition
    assert pks(store, tenant, order=("-title",), limit=2, offset=1) == [2, 3]
    with store.read(tenant) as tx:
        assert (tx.count(Item, most=2), tx.aggregate(Item, "max", "number")) == (2, 4)
        assert tx.aggregate(Item, "max", "number", equal("pk", 9)) is None


def test_nothing_reaches_another_enterprise(store, tenant):
    other = found(store)
    for enterprise in (tenant, other):
        with store.write(enterprise) as tx:
            tx.insert([item(2), item(3)])
            tx.index({2 if enterprise == other else 3: ("word",)})
    with store.write(other) as tx:
        tx.insert([LinkRecord(source=2, type="blocks", target=3)])
    with store.write(tenant) as tx:
        assert tx.chain([2], upstream=False) == [2]
        assert [each.pk for each in tx.find(Item, Matches(((Term("word"),),)))] == [3]
        tx.update([(item(2), {"title": "changed"})])
        tx.update_unlocked(Item, {"title": "changed"})
        tx.delete(LinkRecord)
        tx.update([(evolve(tx.enterprise, pk=other), {"name": "changed"})])
    with store.read(other) as tx:
        assert [each.title for each in tx.find(Item)] == ["x", "x"]
        assert (tx.enterprise.name, sorted(tx.chain([3], upstream=True))) == ("x", [2, 3])


def test_a_row_cannot_refer_to_one_in_another_enterprise(store, tenant):
    with store.write(found(store)) as tx:
        tx.insert([item(2)])
    with pytest.raises(UnavailableError, match=r"(?i)foreign key"), store.write(tenant) as tx:
        tx.insert([item(3, parent=2)])
    assert pks(store, tenant) == []


def test_an_exception_rolls_back_and_a_batch_undoes_only_the_part_that_failed(store, tenant):
    def fail(target, pk):
        with target.write(tenant) as tx:
            tx.insert([item(pk)])
            raise RuntimeError

    with pytest.raises(RuntimeError):
        fail(store, 2)
    with store.batch(tenant) as batch:
        with batch.write(tenant) as tx:
            tx.insert([item(3)])
        with pytest.raises(RuntimeError):
            fail(batch, 4)
        assert pks(store, tenant) == []
    assert pks(store, tenant) == [3]


def test_a_read_is_one_snapshot(store, tenant):
    with store.read(tenant) as reader:
        assert reader.find(Item) == []
        with store.write(tenant) as tx:
            tx.insert([item(2)])
        assert reader.find(Item) == []


def test_a_second_writer_waits_and_then_says_why(store, tenant):
    errors = []

    def write():
        with pytest.raises(UnavailableError) as error, store.write(tenant):
            pass
        errors.append(error.value.message)

    with store.write(tenant):
        thread = threading.Thread(target=write)
        thread.start()
        thread.join()
    assert "locked for 0.3 seconds" in errors[0]


def test_accumulating_adds_to_what_is_stored(store, tenant):
    flow = Flow(owner=1, day=date.max, status="todo", amount=2)
    with store.write(tenant) as tx:
        tx.accumulate([flow, flow, evolve(flow, amount=-1), evolve(flow, owner=2, points=0.5)])
        assert tx.find(Flow, equal("owner", 1)) == [evolve(flow, amount=3)]
        assert tx.sums(Flow, ("day", "status")) == [(date.max, "todo", 5, 0.5, 0)]


def test_the_directory_finds_the_enterprise_and_a_slug_is_taken_once(store, tenant):
    with store.read(tenant) as tx:
        enterprise, (project,) = tx.enterprise, tx.find(ProjectRecord)
    with store.directory() as directory:
        assert directory.enterprises(equal("slug", enterprise.slug)) == [enterprise]
        assert directory.owners(ProjectRecord, equal("uuid", project.uuid)) == [tenant]
        assert directory.owners(ProjectRecord, equal("uuid", "none")) == []
    with pytest.raises(ConflictError), store.found(enterprise):
        pass


def test_a_large_write_comes_back_equal_and_in_order(store, tenant):
    odd = {"title": "é\n'\"\\%\t,", "points": 0.1 + 0.2, "labels": ("a,b",), "due_date": date(1, 1, 1)}
    records = [item(pk, **odd if pk % 7 == 0 else {}) for pk in range(2, RELAYED + 62)]
    with store.write(tenant) as tx:
        tx.insert(records[:RELAYED])
        tx.index({each.pk: ("x", f"n{each.pk}") for each in records}, are_new=True)
        tx.insert(records[RELAYED:])
        tx.update([(records[-1], {"title": "last"})])
        assert tx.count(Item) == len(records)
    with store.read(tenant) as tx:
        assert tx.find(Item, order=("pk",)) == [*records[:-1], evolve(records[-1], title="last")]
        assert tx.indexed([2, records[-1].pk]) == {pk: {"x", f"n{pk}"} for pk in (2, records[-1].pk)}


@pytest.mark.parametrize("size", [200, RELAYED])
def test_a_fault_in_a_bulk_write_is_raised_before_the_commit(store, tenant, size):
    def write():
        with store.write(tenant) as tx:
            tx.insert([item(pk) for pk in (*range(2, size), 2)])
            tx.insert([item(pk) for pk in range(size, size + 100)])

    with pytest.raises(UnavailableError, match=r"(?i)unique"):
        write()
    assert pks(store, tenant) == []


@pytest.mark.parametrize("size", [200, RELAYED])
@pytest.mark.parametrize("ends_with_index", [False, True])
def test_a_bulk_write_that_is_given_up_leaves_nothing(store, tenant, ends_with_index, size):
    def give_up():
        with store.write(tenant) as tx:
            tx.insert([item(pk) for pk in range(2, size)])
            if ends_with_index:
                tx.index(dict.fromkeys(range(2, 200), ("x",)), are_new=True)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        give_up()
    with store.write(tenant) as tx:
        assert (tx.count(Item), tx.search(Matches(((Term("x"),),)), 10, before=200)) == (0, [])


@pytest.mark.parametrize("seed", range(3))
def test_every_way_to_search_a_large_store_finds_what_a_naive_matcher_does(store, tenant, seed):
    chance, last = random.Random(seed), 400_000
    # More words start with "a" than are spelt out. Rows lie in clumps, some where a sample looks.
    vocabulary = [*(f"a{n}" for n in range(40)), "b", "ba", "bé", "c", *["common"] * 40]
    tops = [top for top in (last, 360_500, 300_001, 200_001, 45_001, 900) if chance.random() < 0.8]
    rows = {top - n: tuple(set(chance.sample(vocabulary, 5))) for top in tops for n in range(150)}
    with store.write(tenant) as tx:
        tx.update([(tx.enterprise, {"last_pk": last})])
        tx.index(rows, are_new=True)

    def some_groups():
        words = ["a", "a1", "a39", "b", "c", "com", "common", "z"]
        return tuple(
            tuple(Term(word, chance.random() < 0.7) for word in chance.sample(words, chance.randint(1, 2)))
            for _ in range(chance.randint(1, 2))
        )

    def meets(words, groups):
        return all(
            any(word.startswith(t.word) if t.prefix else word == t.word for t in group for word in words)
            for group in groups
        )

    with store.read(tenant) as tx:
        for _ in range(40):
            groups, without = some_groups(), [some_groups()] * chance.randint(0, 1)
            expected = [pk for pk, words in rows.items() if meets(words, groups)]
            expected = [pk for pk in expected if not any(meets(rows[pk], each) for each in without)]
            matches, limit = Matches(groups, tuple(without)), chance.choice([3, 30, 2_000])
            assert tx.search(matches, limit) == expected[:limit]
            before = chance.choice([360_449, 299_990, 44_990])
            assert tx.search(matches, limit, before) == [pk for pk in expected if pk < before][:limit]
            some = tx.some_matches(matches, limit)
            assert len(set(some) & set(expected)) == len(some) == min(limit, len(expected))
