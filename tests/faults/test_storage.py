"""A full disk, a store that is read-only, and a file that is damaged or gone."""

import os
import random
import tempfile
from contextlib import contextmanager, suppress

import httpx2
import pytest
from sqlalchemy import make_url

from tests.rest.client import RouteClient
from tests.rest.serving import serving
from tests.support import postgres
from tests.support.acme import Acme, open_engine
from tests.support.backlogs import BEADS
from tests.support.consistency import assert_consistent
from todo_engine import Source, SourceItem, UnavailableError
from todo_engine_rest import create_app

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


def test_an_import_that_fills_the_disk_leaves_nothing(small_disk):
    items = [SourceItem(fields={"title": f"Step {n}", "description": f"{n} " * 1_000}) for n in range(9_000)]
    with open_engine(f"sqlite:///{small_disk}/todo.db") as engine:
        todo = Acme.create(engine, "acme").connect()
        with pytest.raises(UnavailableError, match="disk is full"):
            todo.transfer.load(source=Source(format="test", items=items))
        assert todo.task.create(title="After").id == "WEB-1"
        assert_consistent(engine, "acme")


def test_a_full_disk_is_named_when_a_file_is_opened_or_copied_there(small_disk, file):
    use_once(url := f"sqlite:///{small_disk}/todo.db")
    with open_engine(url) as engine, open_engine(f"sqlite:///{file}") as elsewhere:
        with filled(small_disk):
            with pytest.raises(UnavailableError, match="the disk is full"):
                engine.ping()
            with pytest.raises(UnavailableError, match=r"too full for a copy at .*copy\.db"):
                elsewhere.backup(small_disk / "copy.db")
        elsewhere.backup(small_disk / "copy.db")
        assert Acme(engine, "acme").connect().task.create(title="After").id == "WEB-2"


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_a_server_says_when_it_has_no_room_for_an_import_or_an_export(engine, todo, small_disk, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(small_disk))
    with serving(create_app(engine)) as url, httpx2.Client(base_url=url, trust_env=False, timeout=60) as http:
        api = RouteClient(http, todo.api_key.create().key, client=None)

        def transfers():
            upload = api.request("POST", "/imports?filename=issues.jsonl&project=WEB", content=BEADS)
            return upload, api.request("GET", "/export")

        with filled(small_disk):
            refusals = [(each.status_code, each.json()["message"]) for each in transfers()]
        assert refusals == [(503, "The server's disk is full.")] * 2
        assert [each.status_code for each in transfers()] == [200, 200]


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
