"""`todo-engine db`."""

from todo_engine_cli.dispatch import COMMANDS, choose_verb
from todo_engine_cli.gateway import open_engine
from todo_engine_cli.parsing import Line, Parser
from todo_engine_cli.rendering import show

VERBS = {"upgrade": "Create the schema, or migrate it to this version's. Safe to repeat."}
EXAMPLES = ("db upgrade",)


def run(line: Line) -> None:
    verb = choose_verb(line, "db", COMMANDS["db"], VERBS, EXAMPLES)
    line.read(Parser(f"db {verb}", "", VERBS[verb], EXAMPLES))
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
