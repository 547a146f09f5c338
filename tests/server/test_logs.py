import sys

import pytest

from tests.server.clients import API, Http, Mcp
from tests.server.processes import Server

BUGGY_SERVER = (
    "import sys, todo_engine; from todo_engine_cli.process import main; "
    "todo_engine.Todo.call = todo_engine.Todo.read = lambda *_: 1 / 0; sys.exit(main())"
)


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_a_bug_is_logged_under_its_requests_correlation_id(shared_url, key):
    with Server(shared_url, command=(sys.executable, "-c", BUGGY_SERVER, "serve", "--port", "0")) as server:
        http, requests = Http([server], key), [("GET", f"{API}/projects")]
        for stateless in (False, True):
            client = Mcp(http, "cursor", "WEB", stateless=stateless)
            requests.append(client.message("tools/call", name="task_list", arguments={}))
            requests.append(client.message("resources/read", uri="project://current/tasks"))
        echoed = [http.send(*each).headers["X-Correlation-Id"] for each in requests]
        logged = [
            each["correlation_id"] for each in server.records if "ZeroDivision" in each.get("exception", "")
        ]
    assert logged == echoed
    assert len(set(logged)) == 5
