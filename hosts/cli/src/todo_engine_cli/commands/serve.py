"""`todo-engine serve`."""

from contextlib import nullcontext
from typing import Any

from todo_engine_cli.commands.github import add_sync_options, keep_syncing, sync_options
from todo_engine_cli.commands.mcp import add_tools_option, tools_in
from todo_engine_cli.gateway import open_engine
from todo_engine_cli.parsing import Line, Parser
from todo_engine_cli.serving.demo import demo_store
from todo_engine_cli.serving.listener import listen, url_of
from todo_engine_cli.serving.plan import Plan
from todo_engine_cli.serving.welcome import welcome
lazy from todo_engine_cli.serving.supervisor import supervise
lazy from todo_engine_cli.serving.worker import Worker

ABOUT = """\
Serve the web app, the REST API at /api/v1 and MCP at /mcp, on one port.
Logs go to standard error as JSON. SIGTERM or Ctrl-C finishes the requests in flight."""
EXAMPLES = (
    "serve",
    "serve --demo --port 0",
    "serve --host 0.0.0.0 --workers 4 --allowed-host todo.example.com",
)
HOST, PORT, LAST_PORT = "127.0.0.1", 8000, 65535


def run(line: Line) -> None:
    host, port, plan, github, is_demo = _read_options(line)
    with demo_store() if is_demo else nullcontext(), open_engine() as engine, listen(host, port) as listener:
        syncing = keep_syncing(engine, github) if github else None

        def announce() -> None:
            print(welcome(engine, url_of(listener)), flush=True)
            if syncing:
                syncing.start()

        if plan.workers == 1:
            Worker(engine, plan, announce).serve_on(listener)
        else:
            supervise(plan, listener, announce)


def _read_options(line: Line) -> tuple[str, int, Plan, dict[str, Any] | None, bool]:
    parser = Parser("serve", "", ABOUT, EXAMPLES)
    parser.add_argument("--host", default=HOST, help=f"The address to listen on; by default {HOST}.")
    parser.add_argument("--port", type=int, default=PORT, help=f"By default {PORT}. 0 takes any free one.")
    parser.add_argument("--workers", type=int, default=1, metavar="N", help="Processes; by default one.")
    parser.add_argument(
        "--allowed-host",
        action="append",
        metavar="NAME",
        help="A name that clients reach it by, beside localhost and addresses. Repeat it for several.",
    )
    parser.add_argument(
        "--alone",
        action="store_true",
        help="No other server shares its clients. With one worker, every MCP client can then subscribe.",
    )
    add_tools_option(parser)
    add_sync_options(parser, "github-")
    parser.add_argument("--demo", action="store_true", help="Show a made-up project in a temporary store.")
    options, _ = line.read(parser)
    if line.scope or line.actor:
        parser.error("--scope and --actor do not apply to serve: each request brings its own")
    if not options["host"].strip():
        parser.error("--host is empty")
    if not 0 <= options["port"] <= LAST_PORT:
        parser.error(f"--port must be from 0 to {LAST_PORT}")
    if options["workers"] < 1:
        parser.error("--workers must be at least 1")
    hosts = [name for each in options.get("allowed_host", ()) for name in each.replace(",", " ").split()]
    plan = Plan(
        workers=options["workers"], allowed_hosts=hosts, tools=tools_in(options), alone="alone" in options
    )
    return options["host"], options["port"], plan, sync_options(parser, options, "github-"), "demo" in options
