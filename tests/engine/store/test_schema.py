import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, inspect, make_url

from tests.support import postgres
from tests.support.acme import Acme
from todo_engine import InvalidError, TodoEngine, UnavailableError
from todo_engine.store import migrations


def plain_engine(url):
    return create_engine(url.replace("postgresql:", "postgresql+psycopg:"))


def schema_name(url):
    return None if url.startswith("sqlite") else "todo_engine"


def described(url):
    """Everything that the database says of its tables and indexes."""
    engine, schema = plain_engine(url), schema_name(url)
    with engine.connect() as connection:
        inspector, tables = inspect(connection), {}
        for table in inspector.get_table_names(schema):
            constraints = inspector.get_foreign_keys(table, schema) + inspector.get_unique_constraints(
                table, schema
            )
            columns = [repr(column) for column in inspector.get_columns(table, schema)]
            tables[table] = (
                columns,
                inspector.get_pk_constraint(table, schema),
                sorted(map(repr, constraints)),
            )
        query = "SELECT indexdef FROM pg_indexes WHERE schemaname = 'todo_engine'"
        if schema is None:
            query = (
                "SELECT sql FROM sqlite_master WHERE sql LIKE 'CREATE INDEX%' OR sql LIKE 'CREATE VIRTUAL%' "
                "UNION ALL SELECT k || ' = ' || v FROM search_config"
            )
        indexes = sorted(connection.exec_driver_sql(query).scalars())
    engine.dispose()
    return tables, indexes


def run(url, statement):
    engine = plain_engine(url)
    with engine.begin() as connection:
        connection.exec_driver_sql(statement)
    engine.dispose()


def test_the_migrations_give_the_declared_schema(request, empty_url, store_kind, tmp_path):
    TodoEngine.open(empty_url).close()
    declared = described(empty_url)
    if store_kind == "postgres":
        run(empty_url, "DROP SCHEMA todo_engine CASCADE; CREATE SCHEMA todo_engine")
    else:
        empty_url = f"sqlite:///{tmp_path}/migrated.db"
    engine = plain_engine(empty_url)
    with engine.begin() as connection:
        migrations.migrate(connection, schema_name(empty_url), "head")
    engine.dispose()
    assert described(empty_url) == declared
    assert len(declared[1]) > 10


def test_the_list_of_revisions_is_that_of_the_scripts():
    scripts = ScriptDirectory(str(Path(migrations.__file__).parent))
    assert tuple(each.revision for each in scripts.walk_revisions())[::-1] == migrations.REVISIONS


def test_a_newer_schema_is_refused(empty_url):
    TodoEngine.open(empty_url).close()
    run(empty_url, f"UPDATE {schema_name(empty_url) or 'main'}.alembic_version SET version_num = '9999'")
    with pytest.raises(UnavailableError, match="newer"):
        TodoEngine.open(empty_url)
    with TodoEngine.open(empty_url, migrate=False) as engine, pytest.raises(UnavailableError, match="newer"):
        engine.upgrade()


def test_without_migrating_the_schema_waits_for_upgrade(empty_url):
    with TodoEngine.open(empty_url, migrate=False) as engine:
        with pytest.raises(UnavailableError, match="db upgrade"):
            engine.connect().enterprise.list()
        assert engine.upgrade() == (None, migrations.HEAD)
        assert engine.upgrade() == (migrations.HEAD, migrations.HEAD)
        assert Acme.create(engine).connect().task.list().total == 0


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Makes the code one migration newer than the stores made so far."""

    def release():
        scripts = shutil.copytree(Path(migrations.__file__).parent, tmp_path / "migrations")
        (scripts / "versions" / "later.py").write_text(
            "import sqlalchemy as sa\nfrom alembic import op\n"
            f"revision, down_revision = 'later', {migrations.HEAD!r}\n"
            "def upgrade():\n"
            "    schema = op.get_context().version_table_schema\n"
            "    op.add_column('project', sa.Column('later', sa.Text), schema=schema)\n"
        )
        monkeypatch.setattr(migrations, "__file__", str(scripts / "__init__.py"))
        monkeypatch.setattr(migrations, "REVISIONS", (*migrations.REVISIONS, "later"))
        monkeypatch.setattr(migrations, "HEAD", "later")

    return release


def test_an_older_embedded_file_is_copied_aside_and_migrated(tmp_path, next_release):
    url, old = f"sqlite:///{tmp_path}/todo.db", migrations.HEAD
    with TodoEngine.open(url) as engine:
        Acme.create(engine, "acme").connect().task.create(title="Kept")
    next_release()
    with TodoEngine.open(url) as engine:
        assert engine.connect(scope="WEB").task.get(id="WEB-1").title == "Kept"
    copy = tmp_path / f"todo.db.{old}.backup"
    with closing(sqlite3.connect(copy)) as connection:
        assert connection.execute("SELECT version_num, title FROM alembic_version, work_item").fetchall() == [
            (old, "Kept")
        ]
    assert copy.stat().st_mode & 0o077 == 0


def test_an_older_postgres_schema_waits_for_upgrade(empty_postgres_url, next_release):
    TodoEngine.open(empty_postgres_url).close()
    old = migrations.HEAD
    next_release()
    with pytest.raises(UnavailableError, match="db upgrade"):
        TodoEngine.open(empty_postgres_url)
    with TodoEngine.open(empty_postgres_url, migrate=False) as engine:
        assert engine.upgrade() == (old, "later")
    assert "later" in repr(described(empty_postgres_url)[0]["project"])


def test_an_unreachable_server_is_named_without_its_password():
    with pytest.raises(UnavailableError, match="TODO_ENGINE_DATABASE_URL") as error:
        TodoEngine.open(f"postgresql://user:hunter2@127.0.0.1:{postgres.free_port()}/todo")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "url", ["mysql://u:hunter2@localhost/x", "hunter2", "sqlite://", "sqlite:///:memory:"]
)
def test_a_url_that_cannot_serve_is_refused(url):
    with pytest.raises(InvalidError) as error:
        TodoEngine.open(url)
    assert "hunter2" not in str(error.value)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("Not a database. " * 100)
    with pytest.raises(UnavailableError, match="not a database"):
        TodoEngine.open(f"sqlite:///{file}")
    assert file.read_text() == "Not a database. " * 100


def test_a_dropped_connection_is_replaced_without_an_error(empty_postgres_url, postgres_server):
    with TodoEngine.open(empty_postgres_url) as engine:
        todo = Acme.create(engine).connect()
        with postgres.connect(postgres_server) as admin:
            ours = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
            assert admin.execute(ours, [make_url(empty_postgres_url).database]).fetchall()
        assert todo.task.create(title="After the restart").id == "WEB-1"
