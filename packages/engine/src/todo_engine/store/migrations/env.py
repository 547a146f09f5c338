"""Alembic's entry point. The store passes the connection, already locked and in a transaction."""

from alembic import context

from todo_engine.store.migrations import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    version_table_schema=context.config.attributes["schema"],
)
context.run_migrations()
