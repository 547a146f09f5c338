"""`todo-engine db`."""

from datetime import UTC, datetime
from pathlib import Path

from todo_engine_cli.dispatch import COMMANDS, choose_verb
from todo_engine_cli.gateway import open_engine
from todo_engine_cli.parsing import Line, Parser
from todo_engine_cli.rendering import show
from todo_engine_cli.terminal import harmless

VERBS = {
    "upgrade": "Create the schema, or migrate it to this version's. Safe to repeat.",
    "backup": "Copy the whole database to a new, private file, while others go on writing.",
}
EXAMPLES = ("db upgrade", "db backup", "db backup before-upgrade.db")


def run(line: Line) -> None:
    verb = choose_verb(line, "db", COMMANDS["db"], VERBS, EXAMPLES)
    (_backup if verb == "backup" else _upgrade)(line)


def _upgrade(line: Line) -> None:
    line.read(Parser("db upgrade", "", VERBS["upgrade"], EXAMPLES[:1]))
    with open_engine() as engine:
        before, after = engine.upgrade()
    if line.wants_json:
        show({"before": before, "after": after}, as_json=True)
    elif before is None:
        print(f"Created the schema, at version {after}.")
    elif before == after:
        print(f"The schema is up to date, at version {after}.")
    else:
        print(f"Upgraded the schema from version {before} to {after}.")


def _backup(line: Line) -> None:
    about = f"{VERBS['backup']}\nWithout FILE, or in a folder, it is named after the time."
    _, values = line.read(Parser("db backup", "[FILE]", about, EXAMPLES[1:]), most_values=1)
    path = Path(*values).absolute()
    with open_engine() as engine:
        if path.is_dir():
            path /= f"todo-engine-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.{'db' if engine.embedded else 'dump'}"
        engine.backup(path)
    size = path.stat().st_size
    if line.wants_json:
        show({"path": str(path), "bytes": size}, as_json=True)
    else:
        print(harmless(f"Backed up to {path} ({size:,} bytes)."))
