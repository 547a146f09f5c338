"""The same calls through every way in give the same results and errors."""

import json
import re
import shlex
from contextlib import ExitStack

from tests.server.clients import API, Http, Mcp, Tools
from tests.support.acme import Acme
from tests.support.stdio_client import StdioClient
from todo_engine import TodoEngineError, as_json

# An operation, its arguments, and its conventional route. `{name}` takes that argument's place.
STEPS = [
    ("work_item_create", {"title": "Checkout", "type": "epic"}, "POST /projects/WEB/work-items"),
    (
        "task_create",
        {"title": "Pay ☕", "description": " two\r\nlines ", "parent": "WEB-1"},
        "POST /projects/WEB/tasks",
    ),
    ("task_create", {"title": "Test", "depends_on": ["WEB-2"], "idempotency_key": "once"}, "POST /tasks"),
    ("task_create", {"title": "Test", "depends_on": ["WEB-2"], "idempotency_key": "once"}, "POST /tasks"),
    ("task_create", {"title": "Other", "idempotency_key": "once"}, "POST /tasks"),
    ("task_create", {"title": "x", "priority": "urgent"}, "POST /projects/WEB/tasks"),
    ("task_create", {"title": "x", "colour": "red"}, "POST /projects/WEB/tasks"),
    ("task_create", {"title": "x" * 501}, "POST /projects/WEB/tasks"),
    ("task_update", {"id": "web-2", "priority": "High", "metadata": {"n": [1, None]}}, "PATCH /tasks/{id}"),
    ("task_update", {"id": "WEB-2", "title": "Stale", "expected_version": 1}, "PATCH /tasks/{id}"),
    ("link_add", {"id": "WEB-3", "target": "WEB-2", "type": "blocks"}, "POST /work-items/{id}/links"),
    ("task_claim", {"id": "WEB-3"}, "POST /tasks/{id}/claim"),
    ("task_list", {"ready": True}, "GET /projects/WEB/tasks?ready=true"),
    ("task_next", {"claim": True}, "POST /projects/WEB/tasks/next"),
    ("task_claim", {"id": "WEB-2"}, "POST /tasks/{id}/claim"),
    ("comment_add", {"id": "WEB-2", "body": "Seen on Safari"}, "POST /work-items/{id}/comments"),
    ("task_complete", {"id": "WEB-2", "note": "Done"}, "POST /tasks/{id}/complete"),
    ("work_item_get", {"id": "WEB-1"}, "GET /work-items/{id}"),
    ("scope_search", {"query": "safari"}, "GET /projects/WEB/search?query=safari"),
    ("sprint_create", {"name": "One"}, "POST /projects/WEB/sprints"),
    ("member_approve", {"name": "zed"}, "POST /members/{name}/approve"),
    ("task_delete", {"id": "WEB-3"}, "DELETE /tasks/{id}"),
    ("task_get", {"id": "WEB-3"}, "GET /tasks/{id}"),
    ("plan_apply", {"items": [{"ref": "a", "title": "Ship", "parent": "WEB-1"}]}, "POST /plan/apply"),
    ("plan_apply", {"items": [{"ref": "a", "title": "Loop", "depends_on": ["a"]}]}, "POST /plan/apply"),
    ("plan_schedule", {"start_date": "2030-01-07"}, "GET /plan/schedule?start_date=2030-01-07"),
    ("change_list", {"id": "WEB-2"}, "GET /changes?id=WEB-2"),
]
_UNIQUE = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*|acme-[0-9a-f]{8}"
)


# MCP adds this to a hint that names a tool which it does not list.
UNLISTED = " If that is not among your tools, run it with operation_call."


def outcomes(call):
    return [json.loads(_UNIQUE.sub("*", json.dumps(call(*step)).replace(UNLISTED, ""))) for step in STEPS]


def test_every_way_in_agrees_with_the_library(engine, shared_url, server, cli, monkeypatch):
    def library(acme, _):
        todo = acme.connect("bob")

        def call(name, arguments, _):
            try:
                return as_json(todo.call(name, arguments))
            except TodoEngineError as error:
                return error.as_json()

        return call

    def stdio(acme, _):
        variables = {"DATABASE_URL": shared_url, "SCOPE": f"{acme.slug}/WEB", "ACTOR": "bob"}
        client = stack.enter_context(
            StdioClient({f"TODO_ENGINE_{n}": v for n, v in variables.items()}, name="bob")
        )
        client.handshake()
        return lambda name, arguments, _: client.call(name, **arguments)

    def by_name(kind, **options):
        def connect(_, key):
            client = kind(Http([server], key), "bob", "WEB", **options)
            return lambda name, arguments, _: client.call(name, arguments)

        return connect

    def conventional(_, key):
        def call(_, arguments, route):
            method, path = route.split()
            body = {name: value for name, value in arguments.items() if f"{{{name}}}" not in path}
            request = (method, API + path.format(**arguments), None if method in ("GET", "DELETE") else body)
            return Http([server], key).send(*request).outcome

        return call

    def command_line(_, key):
        monkeypatch.setenv("TODO_ENGINE_URL", server.url)
        monkeypatch.setenv("TODO_ENGINE_API_KEY", key)

        def call(name, arguments, _):
            run = cli(shlex.join(["call", name, json.dumps(arguments)]))
            return json.loads(run.err if run.status else run.out)

        return call

    def run(way):
        acme = Acme.create(engine)
        return outcomes(way(acme, acme.connect().api_key.create(member="bob").key))

    ways = {
        "stdio": stdio,
        "Streamable HTTP with a handshake": by_name(Mcp, stateless=False),
        "stateless Streamable HTTP": by_name(Mcp, stateless=True),
        "tool routes": by_name(Tools),
        "conventional routes": conventional,
        "remote command line": command_line,
    }
    expected = run(library)
    assert {each.get("code") for each in expected} >= {None, "invalid", "forbidden", "not_found", "conflict"}
    with ExitStack() as stack:
        for label, way in ways.items():
            for step, got, wanted in zip(STEPS, run(way), expected, strict=True):
                assert got == wanted, (label, step)
