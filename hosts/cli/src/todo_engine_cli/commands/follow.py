"""`todo-engine change follow`, which never ends and so is no operation of the catalog."""

import sys

from todo_engine_cli.gateway import open_gateway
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
    with open_gateway(line.actor) as gateway:
        for change in gateway.follow(options.get("since"), scope=line.scope):
            if line.wants_json:
                print_json(change, sys.stdout, one_line=True)
            else:
                print(change_line(change))
            sys.stdout.flush()
