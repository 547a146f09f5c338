"""`todo-engine call`."""

import json
from typing import Any

from todo_engine import InvalidError, find_operation
from todo_engine_cli.commands.operations import perform
from todo_engine_cli.parsing import STDIN, Line, Parser, read_stdin

ABOUT = """\
Run any operation by its name, such as task_create, and print the result as JSON.
The arguments are one JSON object; - reads it from standard input."""
EXAMPLES = (
    """call task_create '{"title": "Fix login"}'""",
    "call task_list",
    "call task_update - < edit.json",
)
JSON_HINT = """Give one object, in quotes for the shell: '{"title": "Fix login"}'."""


def run(line: Line) -> None:
    line.wants_json = True
    parser = Parser("call", "NAME [JSON]", ABOUT, EXAMPLES)
    _, values = line.read(parser, most_values=2)
    if not values:
        parser.error("the operation's name is missing")
    operation = find_operation(values[0].replace("-", "_"))
    perform(line, operation, _arguments(values[1]) if values[1:] else {})


def _arguments(text: str) -> dict[str, Any]:
    try:
        arguments = json.loads((read_stdin() if text == STDIN else text).removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"The arguments are not JSON: {error}.", JSON_HINT) from None
    if not isinstance(arguments, dict):
        raise InvalidError("The arguments are not a JSON object.", JSON_HINT)
    return arguments
