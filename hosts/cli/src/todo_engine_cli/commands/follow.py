"""`todo-engine change follow`, which never ends and so is no operation of the catalog."""

import sys

from todo_engine import as_json
from todo_engine_cli.gateway import open_engine
from todo_engine_cli.parsing import Line, Parser
from todo_engine_cli.rendering import change_line
from todo_engine_cli.terminal import print_json

GROUP, VERB = "change", "follow"
SUMMARY = "Print a line for each change in the scope as it happens, until interrupted."
EXAMPLES = ("change follow", "change follow --since 1h --json")


def run(line: Line) -> None:
    parser = Parser(f"{GROUP} {VERB}", "", SUMMARY, EXAMPLES)
    parser.add_argument("--since", help="Start after this cursor, time, or age such as 24h. By default now.")
    options, _ = line.read(parser)
    with open_engine() as engine:
        todo = engine.connect(scope=line.scope, actor=line.actor)
        for change in todo.change.follow(since=options.get("since")):
            if line.wants_json:
                print_json(as_json(change), sys.stdout, one_line=True)
            else:
                print(change_line(as_json(change)))
            sys.stdout.flush()
