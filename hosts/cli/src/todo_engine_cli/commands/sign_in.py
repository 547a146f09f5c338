"""`todo-engine sign-in`."""

from todo_engine_cli.gateway import open_engine
from todo_engine_cli.parsing import Line, Parser
from todo_engine_cli.rendering import show
from todo_engine_web import WebSettings, sign_in_link

ABOUT = """\
Print a link that signs a member in to the web app, once, within an hour.
Run it on the server's database. Only an admin can make one for someone else."""
EXAMPLES = ("sign-in", "sign-in bob --url https://todo.example.com")
USUAL_URL = "http://127.0.0.1:8000"


def run(line: Line) -> None:
    parser = Parser("sign-in", "[MEMBER]", ABOUT, EXAMPLES)
    parser.add_argument("--url", help=f"The server; by default TODO_ENGINE_PUBLIC_URL, or {USUAL_URL}.")
    options, values = line.read(parser, most_values=1)
    with open_engine() as engine:
        code = engine.browser.one_time_code(*values, scope=line.scope, actor=line.actor)
    link = sign_in_link(options.get("url") or WebSettings.from_environment().public_url or USUAL_URL, code)
    if line.wants_json:
        show({"link": link}, as_json=True)
    else:
        print(link)
