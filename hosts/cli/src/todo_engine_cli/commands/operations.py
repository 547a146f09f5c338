"""`todo-engine GROUP VERB`: a command for each operation, made from its entry in the catalog."""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from todo_engine import CATALOG, GROUPS, PIN_FILE, InvalidError, Operation
from todo_engine_cli.commands import follow
from todo_engine_cli.commands.examples import examples_of
from todo_engine_cli.dispatch import choose_verb
from todo_engine_cli.gateway import open_gateway
from todo_engine_cli.parsing import STDIN, Line, Parser, dashed, read_file, read_stdin
from todo_engine_cli.rendering import show
from todo_engine_cli.terminal import help_width, tell, wrapped

Schema = Mapping[str, Any]

METAVARS = {"integer": "N", "number": "N", "object": "JSON"}
PLAN_APPLY = "plan_apply"
PLAN_NOTE = 'ITEMS is a JSON file with a list of items, or with {"name": ..., "items": [...]}.'
VALUES_NOTE = "A value of - is read from standard input."


def run(line: Line, word: str) -> bool:
    """Run the operation that starts with `word`. False if there is none."""
    name = word.replace("-", "_")
    # The engine's hints name operations as task_update, so that spelling is a command too.
    if name in GROUPS:
        name = f"{name}_{_choose(line, name)}".replace("-", "_")
    if name == f"{follow.GROUP}_{follow.VERB}":
        follow.run(line)
    elif operation := CATALOG.get(name):
        perform(line, operation, _read_arguments(line, operation))
    else:
        return False
    return True


def perform(line: Line, operation: Operation, arguments: Mapping[str, Any]) -> None:
    with open_gateway(line.actor) as call:
        result = call(operation.name, arguments, scope=line.scope)
    show(result, as_json=line.wants_json)
    if operation.name == "scope_set":
        tell(
            f"This scope ends with the command. To keep it, set TODO_ENGINE_SCOPE={result['slug']}, "
            f"or pin a project in {PIN_FILE} with `todo-engine init --project KEY`."
        )


def _choose(line: Line, group: str) -> str:
    verbs = {dashed(each.verb): each for each in CATALOG.values() if each.group == group}
    summaries = {verb: each.summary for verb, each in verbs.items()}
    examples = [example for each in verbs.values() for example in examples_of(each.name)[:1]]
    if group == follow.GROUP:
        summaries[follow.VERB] = follow.SUMMARY
        examples += follow.EXAMPLES[:1]
    return choose_verb(line, dashed(group), GROUPS[group], summaries, examples)


def _read_arguments(line: Line, operation: Operation) -> dict[str, Any]:
    schema = operation.input_schema
    # The scope goes to the session, where it also chooses the enterprise.
    fields = {name: field for name, field in schema["properties"].items() if name != "scope"}
    required = schema.get("required", [])
    positional = [name for name in fields if name in required or (name == "id" and operation.verb != "list")]
    parser = _parser(operation, fields, positional, required)
    arguments, values = line.read(parser, sys.maxsize)

    places = [name for name in positional if name not in arguments]
    if len(places) == 1 and fields[places[0]]["type"] == "array" and values:
        arguments[places.pop()], values = values, []
    if len(values) < len(places):
        places = [name for name in places if name in required]
    parser.refuse_extra(values[len(places) :])
    if missing := places[len(values) :]:
        parser.error(f"the command needs {' and '.join(name.upper() for name in missing)}")
    for name, value in arguments.items():
        if isinstance(value, list):
            arguments[name] = _one_list(value, fields[name])
    arguments.update(zip(places, values, strict=True))

    piped = [name for name, value in arguments.items() if value == STDIN]
    if len(piped) > 1:
        parser.error(f"{' and '.join(piped)} cannot both be read from standard input")
    if operation.name == PLAN_APPLY and isinstance(arguments["items"], str):
        arguments = _plan_in(arguments.pop("items")) | arguments
    return arguments | {
        name: read_stdin() for name in piped if (operation.name, name) != (PLAN_APPLY, "items")
    }


def _plan_in(source: str) -> dict[str, Any]:
    """From a file, standard input or the JSON itself: the items, or an object of all the arguments."""
    is_inline = source.lstrip().startswith(("[", "{"))
    text = source if is_inline else read_stdin() if source == STDIN else read_file(source)
    try:
        plan = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"The plan is not JSON: {error}.", PLAN_NOTE) from None
    return plan if isinstance(plan, dict) and "items" in plan else {"items": plan}


def _one_list(values: Sequence[str], field: Schema) -> str | list[Any]:
    """The values of a repeated option. The engine unpacks one value, but not each of several."""
    if len(values) == 1:
        return values[0]
    entries: list[Any] = []
    for value in values:
        parts = value.split(",") if "enum" in field["items"] else [value]
        if value.lstrip().startswith("["):
            with suppress(ValueError, RecursionError):
                parts = json.loads(value)
        entries += parts
    return entries


def _parser(
    operation: Operation, fields: Mapping[str, Schema], positional: Sequence[str], required: Sequence[str]
) -> Parser:
    command = f"{dashed(operation.group)} {dashed(operation.verb)}"
    values = " ".join(name.upper() if name in required else f"[{name.upper()}]" for name in positional)
    paragraphs = [" ".join(each.split()) for each in operation.description.split("\n\n")]
    paragraphs += [PLAN_NOTE] if operation.name == PLAN_APPLY else []
    about = "\n\n".join(paragraphs + ([VALUES_NOTE] if operation.writes else []))
    examples = examples_of(operation.name) or [f"{command} {values}".strip()]
    parser = Parser(command, values, "\n".join(wrapped(about, help_width())), examples)
    # The values come first in the help, above the long list of options.
    named = parser.add_argument_group("values, in this order or by name")
    options = parser.add_argument_group("options")
    for name, field in fields.items():
        group = named if name in positional else options
        group.add_argument(f"--{dashed(name)}", dest=name, help=_help(name, field), **_kind(name, field))
    return parser


def _kind(name: str, field: Schema) -> dict[str, Any]:
    """Values stay text, which the engine reads and checks."""
    if field["type"] == "boolean":
        return {"action": argparse.BooleanOptionalAction}
    if field["type"] == "array":
        return {"action": "append", "metavar": "VALUE"}
    return {"metavar": METAVARS.get(field["type"], name.upper())}


def _help(name: str, field: Schema) -> str:
    choices = field.get("items", field).get("enum")
    parts = (
        field.get("description"),
        choices and f"One of: {', '.join(choices)}.",
        "Repeat it, or give a JSON array." if field["type"] == "array" else None,
        "To act as a member, put --actor before the command." if name == "actor" else None,
    )
    return " ".join(filter(None, parts)).replace("%", "%%")
