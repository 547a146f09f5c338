"""`todo-engine mcp`."""

from collections.abc import Mapping
from typing import Any

from todo_engine_cli.gateway import open_engine
from todo_engine_cli.parsing import Line, Parser
lazy from todo_engine_mcp import serve_stdio

ABOUT = """\
Serve MCP on standard input and output. An IDE starts this command, and
`todo-engine init --ide NAME` tells it how. Logs go to standard error.
Here --scope is the default scope, and --actor the person that agents act for."""
EXAMPLES = ("mcp", "mcp --tools all", "mcp --tools member,project --scope acme/WEB")


def run(line: Line) -> None:
    parser = Parser("mcp", "", ABOUT, EXAMPLES)
    add_tools_option(parser)
    parser.add_argument(
        "--require-context-key",
        action="store_true",
        help="Refuse a request that does not carry the session's context_key.",
    )
    options, _ = line.read(parser)

    with open_engine(scope=line.scope, actor=line.actor) as engine:
        serve_stdio(engine, tools=tools_in(options), require_context_key="require_context_key" in options)


def add_tools_option(parser: Parser) -> None:
    parser.add_argument(
        "--tools", action="append", metavar="all|GROUP,...", help="List these as well as the everyday tools."
    )


def tools_in(options: Mapping[str, Any]) -> list[str]:
    return [name.strip().replace("-", "_") for each in options.get("tools", ()) for name in each.split(",")]
