"""From the first words of a line to a command. Each is imported only when it is called for."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from keyword import iskeyword

from todo_engine_cli.parsing import PROGRAM, Line, Parser, dashed, unknown
from todo_engine_cli.terminal import hanging, help_width
lazy from todo_engine import GROUPS, __version__
lazy from todo_engine_cli.commands import operations

#: Each has a module of its name in `commands`, with a function `run`. A keyword gains an underscore.
COMMANDS = {
    "init": "Set up this folder's project, and connect an IDE to it.",
    "mcp": "Serve MCP on standard input and output, for an IDE.",
    "serve": "Serve the web app, REST and MCP over HTTP.",
    "sign-in": "Make a link that signs a member in to the web app.",
    "call": "Run any operation by name, with JSON in and out.",
    "import": "Bring in another tracker's file, or our own export.",
    "export": "Write the work out as JSON Lines, CSV or Markdown.",
    "github": "Sync the project with GitHub Issues.",
    "db": "Look after the database.",
    "doctor": "Check the flags, counters and journal against a recomputation.",
}
# Only for the first page of help, which loading the catalog would make several times slower.
GROUPS_IN_HELP = {
    "task": "Create, list, claim and complete tasks.",
    "work-item": "Epics, stories, tasks and bugs, in a hierarchy.",
    "comment": "Notes on items.",
    "link": "Dependencies and other links between items.",
    "change": "The journal of every write.",
    "scope": "Search, where commands look, and who you are.",
    "plan": "A project's plan as a whole.",
    "sprint": "Optional time boxes.",
    "milestone": "Goals with a date.",
    "release": "Versions to ship, with their notes.",
    "document": "Requirements, standards, decisions and notes.",
    "project": "Projects, each with its own list of work, and reports.",
    "member": "People, agents and teams.",
    "api-key": "Keys for HTTP.",
    "enterprise": "Tenants.",
}
EXAMPLES = (
    "init --project WEB --ide cursor",
    'task create "Fix login" --priority high',
    "task list --ready",
    "task next --claim",
    "task complete WEB-1",
    "task create --help",
)


def dispatch(line: Line) -> None:
    word = line.word()
    if word == "help":
        line.ask_for_help()
        word = line.word()
    if word is None:
        _overview(line)
    elif word == "--version":
        print(PROGRAM, __version__)
    elif word in COMMANDS:
        import_module(f"todo_engine_cli.commands.{word.replace('-', '_')}{'_' * iskeyword(word)}").run(line)
    else:
        if not operations.run(line, word):
            raise unknown("command", word, [*map(dashed, GROUPS), *COMMANDS])


def _overview(line: Line) -> None:
    about = "One shared list of work for coding agents and people."
    menus = (menu("groups, each with its verbs", GROUPS_IN_HELP), menu("commands", COMMANDS))
    parser = Parser("", "GROUP VERB ... | COMMAND ...", "\n\n".join((about, *menus)), EXAMPLES)
    parser.add_argument("--version", action="store_true", help="Print the version.")
    line.ask_for_help()
    line.read(parser)


def choose_verb(line: Line, group: str, about: str, verbs: Mapping[str, str], examples: Sequence[str]) -> str:
    """The verb that comes next on the line. Without one, this prints the group's help and leaves."""
    word = line.word()
    if word is None:
        line.ask_for_help()
        line.read(Parser(group, "VERB ...", f"{about}\n\n{menu('verbs', verbs)}", examples))
    if (verb := dashed(word or "")) not in verbs:
        raise unknown("command", f"{group} {word}", [f"{group} {each}" for each in verbs])
    return verb


def menu(title: str, entries: Mapping[str, str]) -> str:
    widest = max(map(len, entries))
    lines = (hanging(f"  {name:{widest}}  ", text, help_width()) for name, text in entries.items())
    return "\n".join([f"{title}:", *(each for entry in lines for each in entry)])
