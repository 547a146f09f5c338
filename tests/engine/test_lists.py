import pytest

from todo_engine import InvalidError, NotFoundError, Source, SourceItem, WorkItem


def titles(page):
    return [row.title for row in page.items]


@pytest.fixture
def backlog(todo, agent, clock):
    epic = todo.work_item.create(title="Epic", type="epic")
    first = todo.task.create(title="Café menu", parent=epic.id, labels=["ui"], assignee="bob", priority="low")
    todo.task.create(
        title="Crash", type="bug", priority="high", depends_on=[first.id], metadata={"sentry": 12}
    )
    todo.task.create(
        title="Shipped", status="done", assignee="me", due_date="2027-02-01", description="日本語の検索"
    )
    todo.task.delete(id=todo.task.create(title="Gone", due_date="2027-02-01").id)
    clock.advance(days=2)
    agent.task.create(title="Running", status="in_progress", labels=["API"])


@pytest.mark.usefixtures("backlog")
def test_each_filter_keeps_what_it_names(todo):
    expected = [
        ({}, ["Running", "Crash", "Café menu", "Shipped"]),
        ({"status": ["todo", "done"]}, ["Crash", "Café menu", "Shipped"]),
        ({"priority": "high", "type": "bug"}, ["Crash"]),
        ({"assignee": "me"}, ["Shipped"]),
        ({"assignee": ["bob", "none"]}, ["Running", "Crash", "Café menu"]),
        ({"labels": ["ui", "api"]}, ["Running", "Café menu"]),
        ({"parent": "WEB-1"}, ["Café menu"]),
        ({"parent": "none", "status": "todo"}, ["Crash"]),
        ({"ready": True}, ["Café menu"]),
        ({"ready": False}, ["Running", "Crash", "Shipped"]),
        ({"blocked": True}, ["Crash"]),
        ({"depends_on": "WEB-2"}, ["Crash"]),
        ({"text": "CAFE me"}, ["Café menu"]),
        ({"text": "検索"}, ["Shipped"]),
        ({"text": '"*%:-'}, []),
        ({"metadata": {"sentry": "12"}}, ["Crash"]),
        ({"metadata": {"sentry": 13}}, []),
        ({"updated_since": "24h"}, ["Running"]),
        ({"updated_since": "2027-03-02"}, ["Running"]),
        ({"due_before": "2027-03-01"}, ["Shipped"]),
        ({"due_before": "2027-03-01", "status": "todo"}, []),
        ({"due_before": "2027-03-01", "updated_since": "24h"}, []),
        ({"due_before": "2027-03-01", "deleted": True}, ["Gone"]),
        ({"updated_since": "7d", "deleted": True}, ["Gone"]),
        ({"claimed_by": "alice"}, ["Running"]),
        ({"creator": "cursor"}, ["Running"]),
        ({"deleted": True}, ["Gone"]),
        ({"sort": "-created"}, ["Running", "Shipped", "Crash", "Café menu"]),
        ({"sort": "title"}, ["Café menu", "Crash", "Running", "Shipped"]),
    ]
    for filters, wanted in expected:
        page = todo.task.list(**filters)
        assert (titles(page), page.total) == (wanted, len(wanted)), filters
        assert todo.task.list(**filters, limit=1).total == len(wanted), filters
    assert titles(todo.work_item.list(level="work")) == ["Epic"]
    assert all(isinstance(item, WorkItem) for item in todo.task.list(full=True).items)


def test_a_changed_text_is_found_by_its_new_words_only(todo):
    todo.task.update(id=todo.task.create(title="alpha", labels=["old"]).id, title="beta", labels=["new"])
    found = [
        todo.task.list(**each).total for each in ({"text": "alpha"}, {"labels": "old"}, {"text": "beta"})
    ]
    assert found == [0, 0, 1]


@pytest.mark.parametrize("sort", ["status", "-priority", "updated", "-due", "title", "order", "created"])
def test_a_cursor_neither_skips_nor_repeats_while_others_write(todo, sort):
    with todo.transaction():
        ids = [todo.task.create(title=f"T{n % 3}", priority=("high", "low")[n % 2]).id for n in range(11)]
    seen, cursor = [], None
    while True:
        page = todo.task.list(sort=sort, limit=3, cursor=cursor)
        seen += [row.id for row in page.items]
        todo.task.create(title="A newcomer", priority="critical")
        if (cursor := page.next_cursor) is None:
            break
    assert sorted(each for each in seen if each in ids) == sorted(ids)


def test_a_page_has_25_rows_by_default_and_100_at_most_and_counts_to_1000(todo):
    items = [SourceItem(id=str(n), fields={"title": "One of many"}) for n in range(1, 1_003)]
    todo.transfer.load(source=Source(format="test", items=items))
    assert len(todo.task.list().items) == 25
    large = todo.task.list(limit=5_000)
    assert (len(large.items), large.total, large.total_is_lower_bound) == (100, 1_002, False)
    assert large.next_cursor
    assert todo.task.list(text="many").total_is_lower_bound
    assert [row.id for row in todo.task.list(offset=1_000).items] == ["WEB-1001", "WEB-1002"]
    assert todo.task.list(offset=2_000).total == 1_002


def test_a_cursor_from_another_sort_or_from_nowhere_is_refused(todo):
    for title in "ab":
        todo.task.create(title=title)
    for cursor in (todo.task.list(limit=1, sort="-title").next_cursor, "nonsense", "é"):
        with pytest.raises(InvalidError, match="cursor"):
            todo.task.list(sort="title", cursor=cursor)


def test_resources_read_through_the_same_operations(todo):
    todo.project.update(tech_stack=["Python"])
    todo.task.create(title="Bug", type="bug", priority="high")
    todo.task.create(title="Chore")
    assert todo.read("project://current/spec")["tech_stack"] == ["Python"]
    assert todo.read("project://current/tasks?priority=High&priority=critical")["total"] == 1
    assert todo.read("work-item://web-2")["title"] == "Chore"
    with pytest.raises(InvalidError, match="no parameter 'prio'"):
        todo.read("project://current/tasks?prio=high")
    with pytest.raises(NotFoundError, match="project://current/spec"):
        todo.read("project://current/nothing")


def test_no_ids_match_nothing_and_no_labels_are_no_filter(todo):
    todo.task.create(title="One")
    assert (todo.task.list(id=[]).total, todo.task.list(labels=[], status="").total) == (0, 1)


@pytest.mark.parametrize("sort", ["status", "-title"])
def test_a_cursor_holds_when_one_match_is_left(todo, sort):
    for narrow in ({"due_before": "2099-01-01"}, {"updated_since": "1h"}, {"labels": "ui"}, {"text": "same"}):
        made = {todo.task.create(title="Same", due_date="2027-01-01", labels=["ui"]).id for _ in range(3)}
        query = {"limit": 2, "sort": sort, **narrow}
        page = todo.task.list(**query)
        for each in page.items:
            made.remove(todo.task.delete(id=each.id).id)
        assert {each.id for each in todo.task.list(**query, cursor=page.next_cursor).items} == made, narrow
        todo.task.delete(id=made.pop())
