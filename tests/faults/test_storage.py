"""A full disk, a store that is read-only, and a file that is damaged or gone."""

import os
import random
from contextlib import contextmanager, suppress

import pytest
from sqlalchemy import make_url

from tests.support import postgres
from tests.support.acme import Acme, open_engine
from tests.support.consistency import assert_consistent
from todo_engine import UnavailableError

PAGE = 4096


@contextmanager
def filled(disk):
    filler = disk / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(PAGE * 16))
    try:
        yield
    finally:
        filler.unlink()


@pytest.fixture
def url_on_small_disk(cluster_or_none, small_disk):
    if not (cluster := cluster_or_none):
        yield f"sqlite:///{small_disk}/todo.db"
        return
    postgres.unprivileged(small_disk)
    with postgres.connect(cluster.url) as admin:
        admin.execute(f"CREATE TABLESPACE small LOCATION '{small_disk}'")
        with postgres.database(cluster.url, "template0 TABLESPACE small") as url:
            yield url
        admin.execute("DROP TABLESPACE small")


def test_a_full_disk_refuses_writes_whole_until_there_is_room(url_on_small_disk, small_disk):
    plan = [{"title": f"Step {number}", "description": f"{number} " * 300} for number in range(100)]
    with open_engine(url_on_small_disk) as engine:
        todo = Acme.create(engine, "acme").connect()
        todo.task.create(title="Before")
        with filled(small_disk):
            with pytest.raises(UnavailableError, match=r"disk is full|No space left") as refusal:
                todo.plan.apply(items=plan)
            assert "Free some space" in refusal.value.hint
            assert todo.task.list().total == 1
        assert todo.plan.apply(items=plan).created == 100
        assert_consistent(engine, "acme")


@contextmanager
def as_owner_of(folder):
    """Root may write to any file, so root acts as another user."""
    before = os.geteuid()
    os.seteuid(postgres.unprivileged(folder).get("user", before))
    try:
        yield
    finally:
        os.seteuid(before)


def use_once(url):
    with open_engine(url) as engine:
        Acme.create(engine, "acme").connect().task.create(title="Before")


def test_a_read_only_file_is_read_and_takes_writes_once_it_is_writable(open_folder, tmp_path):
    # The other user may be unable to read the modules that this imports.
    use_once(f"sqlite:///{tmp_path}/todo.db")
    file = open_folder / "todo.db"
    with as_owner_of(open_folder):
        use_once(f"sqlite:///{file}")
        file.chmod(0o400)
        with open_engine(f"sqlite:///{file}") as engine:
            todo = Acme(engine, "acme").connect()
            with pytest.raises(UnavailableError, match="readonly") as refusal:
                todo.task.create(title="Refused")
            assert todo.task.list().total == 1
            for each in open_folder.iterdir():
                assert each.name.removeprefix("todo.db") in refusal.value.hint
                each.chmod(0o600)
            assert todo.task.create(title="After").id == "WEB-2"


def test_a_read_only_database_is_read_and_takes_writes_once_it_is_writable(
    empty_postgres_url, postgres_server
):
    use_once(empty_postgres_url)
    alter = f"ALTER DATABASE {make_url(empty_postgres_url).database}"
    with postgres.connect(postgres_server) as admin, open_engine(empty_postgres_url) as engine:
        admin.execute(f"{alter} SET default_transaction_read_only = on")
        todo = Acme(engine, "acme").connect()
        with pytest.raises(UnavailableError, match="read-only") as refusal:
            todo.task.create(title="Refused")
        assert "default_transaction_read_only" in refusal.value.hint
        assert todo.task.list().total == 1
        admin.execute(f"{alter} RESET default_transaction_read_only")
        assert todo.task.create(title="After").id == "WEB-2"


@pytest.fixture
def file(tmp_path):
    use_once(f"sqlite:///{tmp_path}/todo.db")
    return tmp_path / "todo.db"


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda sound: b"garbage!" * 12 + sound[96:], id="header"),
        pytest.param(lambda sound: sound[: len(sound) // 2], id="truncated"),
        pytest.param(lambda sound: sound[:PAGE] + b"\xff" * (len(sound) - PAGE), id="pages"),
    ],
)
def test_a_damaged_file_is_left_alone_and_works_once_it_is_put_back(file, damage):
    sound = file.read_bytes()
    file.write_bytes(damage(sound))
    with open_engine(f"sqlite:///{file}") as engine:
        with pytest.raises(UnavailableError, match="is damaged") as refusal:
            Acme(engine, "acme").connect().task.create(title="Refused")
        assert "backup" in refusal.value.hint
        assert file.read_bytes() == damage(sound)
        file.write_bytes(sound)
        assert Acme(engine, "acme").connect().task.create(title="After").id == "WEB-2"
        assert_consistent(engine, "acme")


def verdict(engine):
    try:
        return " ".join(engine.doctor().findings)
    except UnavailableError as error:
        return error.message


def test_whichever_page_is_overwritten_a_call_works_or_names_the_damage_and_the_doctor_finds_it(file):
    sound, noise, refusals = file.read_bytes(), random.Random(1), []
    for start in noise.sample(range(0, len(sound), PAGE), 16):
        file.write_bytes(sound[:start] + noise.randbytes(PAGE) + sound[start + PAGE :])
        with open_engine(f"sqlite:///{file}") as engine:
            assert "is damaged" in verdict(engine)
            try:
                todo = Acme(engine, "acme").connect()
                assert todo.task.list(text="before").items[0].title == "Before"
                assert todo.task.create(title="After").id == "WEB-2"
            except UnavailableError as error:
                refusals.append(error.message)
    assert refusals
    assert [each for each in refusals if "is damaged" not in each] == []


def test_nothing_is_written_to_a_file_that_has_lost_its_name(file):
    with open_engine(f"sqlite:///{file}") as engine:
        todo = Acme(engine, "acme").connect()
        moved = file.rename(file.with_name("moved.db"))
        with pytest.raises(UnavailableError, match="deleted, moved or replaced"):
            todo.task.create(title="Would be lost")
        file.write_bytes(moved.read_bytes())
        with pytest.raises(UnavailableError, match="deleted, moved or replaced"):
            todo.task.create(title="Would be lost")
        moved.replace(file)
        assert todo.task.create(title="After").id == "WEB-2"
