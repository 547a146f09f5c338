"""The command line of a release with one more migration, which takes a while and has several steps."""

import shutil
import sys
from pathlib import Path

from todo_engine.store import migrations
from todo_engine_cli.process import main

REVISION, TABLES, ROWS = "later", ("later_one", "later_two", "later_three"), 30_000
SCRIPT = f"""
from alembic import op
revision, down_revision = {REVISION!r}, {migrations.HEAD!r}
def upgrade():
    schema = op.get_context().version_table_schema or "main"
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})"
    for table in {TABLES}:
        op.execute(f"CREATE TABLE {{schema}}.{{table}} AS {{numbers}} SELECT i FROM n")
        op.execute(f"UPDATE {{schema}}.work_item SET title = title")
"""

if __name__ == "__main__":
    folder, *line = sys.argv[1:]
    scripts = shutil.copytree(Path(migrations.__file__).parent, Path(folder, "scripts"), dirs_exist_ok=True)
    (scripts / "versions" / "later.py").write_text(SCRIPT)
    migrations.__file__ = str(scripts / "__init__.py")
    migrations.REVISIONS, migrations.HEAD = (*migrations.REVISIONS, REVISION), REVISION
    # Loaded now, or most kills would fall in this import, which is made under the lock.
    import alembic.command  # noqa: F401

    sys.exit(main(line))
