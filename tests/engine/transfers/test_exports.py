import io
import shutil
import subprocess
import threading
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.agents.test_undo import calls, state
from tests.support import postgres
from tests.support.acme import Acme, open_engine
from tests.support.borders import furnish
from tests.support.consistency import assert_consistent
from todo_engine import ConflictError, ForbiddenError, InvalidError, NotFoundError, as_json


def exported(todo, **options):
    file = io.BytesIO()
    todo.transfer.export(write=file.write, **options)
    return file.getvalue().splitlines(keepends=True)


@pytest.fixture
def other_engine(request, store_kind, tmp_path, clock):
    """A store of the other kind."""
    is_sqlite = store_kind == "sqlite"
    url = request.getfixturevalue("empty_postgres_url") if is_sqlite else f"sqlite:///{tmp_path}/other.db"
    with open_engine(url, clock) as opened:
        yield opened


@settings(max_examples=15)
@given(
    operations=st.lists(calls, max_size=12),
    text=st.text(st.characters(codec="utf-8", exclude_characters="\0")),
)
def test_an_enterprise_moves_to_the_other_store_and_is_equal_there(engine, other_engine, operations, text):
    acme = Acme.create(engine)
    furnish(acme, "WEB")
    todo = acme.connect()
    todo.project.create(key="API", description=text)
    for name, arguments in operations:
        with suppress(ConflictError, InvalidError, NotFoundError):
            todo.call(name, arguments)
    other_engine.connect().transfer.load_export(lines=exported(todo))
    there = Acme(other_engine, acme.slug).connect()
    # The first two lines hold the enterprise's number in its store.
    assert exported(there)[2:] == exported(todo)[2:]
    for name, arguments in (
        ("change_list", {"limit": 100}),
        ("scope_search", {"query": "plain"}),
        ("project_report", {}),
    ):
        assert as_json(there.call(name, arguments)) == as_json(todo.call(name, arguments))
    assert state(there) == state(todo)
    assert there.task.create(title="Next").id == todo.task.create(title="Next").id


def test_an_export_has_no_key_and_needs_a_full_admin(acme, todo):
    todo.api_key.create()
    assert not any(b"key_hash" in line for line in exported(todo))
    with pytest.raises(ForbiddenError):
        exported(acme.connect("bob"))


def test_a_project_joins_an_existing_enterprise_with_its_ids_and_without_rights(engine, acme):
    own = furnish(acme, "API")
    lines = exported(acme.connect(), project="API")
    team = Acme.create(engine)
    todo = team.connect()
    report = todo.transfer.load_export(lines=lines)
    assert (report.created, len(report.skipped), report.projects) == (5, 1, ("API",))
    before, after = (as_json(each.work_item.get(id=own.waiter)) for each in (acme.connect(), todo))
    assert {name for name in before if before[name] != after[name]} <= {"source", "version"}
    assert todo.project.get(id="API").id == acme.connect().project.get(id="API").id
    assert (todo.member.get(id=own.member).approved, todo.sprint.current(project="API").sprint.name) == (
        False,
        own.running,
    )
    assert_consistent(engine, team.slug)
    for target in (todo, acme.connect()):
        position = target.change.list().cursor
        assert (target.transfer.load_export(lines=lines).unchanged, target.change.list().cursor) == (
            5,
            position,
        )


def test_over_http_an_export_restores_no_rights(acme, other_engine):
    acme.connect().member.create(name="mallory", role="admin")
    acme.connect().task.create(title="Task", assignee="mallory")
    team = Acme.create(other_engine)
    remote = other_engine.authenticate(team.connect().api_key.create(member="bob").key)
    report = remote.transfer.load_export(lines=exported(acme.connect()))
    assert "direct access" in report.warnings[0]
    assert (team.connect().enterprise.list().total, remote.member.get(id="mallory").approved) == (1, False)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [*lines[:5], lines[5][:20]], "Line 6"),
        (lambda lines: lines[:3] + lines[4:], "counts"),
        (lambda lines: [lines[0].replace(b'"version":1', b'"version":2'), *lines[1:]], "version 2"),
    ],
)
def test_a_spoilt_export_names_its_fault_and_writes_nothing(todo, tmp_path, spoil, cause):
    with open_engine(f"sqlite:///{tmp_path}/new.db") as empty:
        with pytest.raises(InvalidError, match=cause):
            empty.connect().transfer.load_export(lines=spoil(exported(todo)))
        assert empty.connect().transfer.load_export(lines=exported(todo)).projects


def test_a_backup_made_while_others_write_opens_whole(request, empty_url, store_kind, tmp_path):
    if store_kind == "postgres" and not shutil.which("pg_dump"):
        pytest.skip("no PostgreSQL")
    stop, file = threading.Event(), tmp_path / "backup"
    with open_engine(empty_url) as engine:
        todo = Acme.create(engine, "acme").connect()
        todo.task.create(title="First")

        def write():
            while not stop.wait(0.005):
                todo.task.create(title="Meanwhile", depends_on=["WEB-1"])

        writer = threading.Thread(target=write)
        writer.start()
        try:
            engine.backup(file)
        finally:
            stop.set()
            writer.join()
        with pytest.raises(InvalidError, match="new file"):
            engine.backup(file)
    assert file.stat().st_mode & 0o077 == 0
    url = f"sqlite:///{file}"
    if store_kind == "postgres":
        url = empty_url
        with postgres.connect(url) as connection:
            connection.execute("DROP SCHEMA todo_engine CASCADE")
        subprocess.run(["pg_restore", "--exit-on-error", f"--dbname={url}", file], check=True)
    with open_engine(url) as restored:
        assert Acme(restored, "acme").connect().task.get(id="WEB-1").title == "First"
        assert_consistent(restored, "acme")
