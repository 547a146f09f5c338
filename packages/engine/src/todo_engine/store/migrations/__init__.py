"""Creates the schema, and brings an older one up to date with Alembic."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, PrimaryKeyConstraint, String, Table
lazy from alembic import command
lazy from alembic.config import Config

from todo_engine.store.sql.statements import Statements

# The scripts in `versions`, oldest first. Listed here because importing Alembic takes half a second.
REVISIONS = ("0001",)
HEAD = REVISIONS[-1]
VERSION_TABLE = "alembic_version"


def bring_up(connection: Connection, statements: Statements, revision: str | None) -> None:
    """Reach the newest schema, inside the caller's transaction."""
    if revision is None:
        _create(connection, statements)
    else:
        migrate(connection, statements.metadata.schema, HEAD)


def _create(connection: Connection, statements: Statements) -> None:
    """The declared schema in one step. A test holds it equal to what the migrations give."""
    statements.metadata.create_all(connection, checkfirst=False)
    for statement in statements.text_search.ddl:
        connection.exec_driver_sql(statement)
    version = Table(
        VERSION_TABLE,
        MetaData(schema=statements.metadata.schema),
        Column("version_num", String(32), nullable=False),
        PrimaryKeyConstraint("version_num", name=f"{VERSION_TABLE}_pkc"),
    )
    version.create(connection)
    connection.execute(version.insert().values(version_num=HEAD))


def migrate(connection: Connection, schema: str | None, target: str) -> None:
    config = Config(attributes={"connection": connection, "schema": schema})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, target)
