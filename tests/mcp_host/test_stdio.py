"""What only a real process shows."""

import os
import signal
import socket
import subprocess
import time

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from tests.support.acme import open_engine
from tests.support.stdio_client import PATIENCE_SECONDS, SERVER, StdioClient

NOT_APPROVED = "Unauthorized. Agent not approved for Enterprise"
one_store = pytest.mark.parametrize("store_kind", ["sqlite"])


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_sdk_client_works_through_a_task(env, mode):
    server = StdioServerParameters(command=SERVER[0], args=list(SERVER[1:]), env=os.environ | env)
    async with Client(server, mode=mode, client_info=Implementation(name="Cursor", version="1")) as client:
        await client.call_tool("task_create", {"title": "Fix login"})
        assert (await client.call_tool("task_list")).structured_content["total"] == 1
        assert not (await client.call_tool("task_claim", {"id": "WEB-1"})).is_error
        done = await client.call_tool("task_complete", {"id": "WEB-1"})
        assert done.structured_content["task"]["status"] == "done"


def test_a_first_start_needs_no_set_up(tmp_path):
    (tmp_path / "shop").mkdir()
    with StdioClient({}, name="claude-code", cwd=tmp_path / "shop") as client:
        assert client.handshake()["result"]["_meta"]["scope"]["project"] == "SHOP"
        assert client.call("task_create", title="First")["id"] == "SHOP-1"
        assert (client.finish(), client.log) == (0, "")


@one_store
@pytest.mark.parametrize("stateless", [False, True])
def test_a_nameless_or_unapproved_client_is_refused_and_the_log_has_the_hint(env, stateless):
    with StdioClient(env, stateless=stateless) as client:
        for client.name in (None, "stranger"):
            assert client.handshake()["error"]["message"] == NOT_APPROVED
            assert client.call("task_create", title="x")["message"] == NOT_APPROVED
        assert "todo-engine member approve stranger" in client.log
        client.name = "cursor"
        assert "result" in client.handshake()
        assert client.call("task_list")["total"] == 0


@one_store
def test_each_name_on_a_stateless_connection_has_its_own_session(env, todo):
    todo.member.approve(name="helper")
    with StdioClient(env, stateless=True) as client:
        key = client.handshake()["result"]["_meta"]["context_key"]
        client.name = "helper"
        assert client.call("scope_get")["actor"] == "helper"
        client.name = None
        assert client.call("scope_get")["message"] == NOT_APPROVED
        assert client.call("scope_get", context_key=key)["actor"] == "cursor"


@one_store
def test_bad_input_leaves_the_server_running_and_stdout_clean(env):
    with StdioClient(env) as client:
        client.handshake()
        for line in (b"{not json", b"", b"\xff\xfe\0", b"[]", b'{"jsonrpc": "2.0", "id": 0}'):
            client.write(line)
        assert client.call("task_create", title="x", colour="red")["code"] == "invalid"
        assert "NUL" in client.call("task_create", title="a\0b")["message"]
        assert "error" in client.request("tools/call", name="task_create", arguments={"title": "\ud800"})
        assert client.request("tools/call", name="task_create", arguments=[])["error"]["code"] == -32602
        assert client.request("no/such/method")["error"]["code"] == -32601
        assert client.call("task_list")["total"] == 0
        assert client.finish() == 0


def test_an_unreachable_database_leaves_the_server_running():
    # Bound but not listening: the port is this test's own, and refuses connections.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://todo:hunter2@127.0.0.1:{closed.getsockname()[1]}/todo"
        with StdioClient({"TODO_ENGINE_DATABASE_URL": url}) as client:
            assert client.handshake()["result"]["_meta"]["error"]["code"] == "unavailable"
            assert client.request("tools/list")["result"]["tools"]
            error = client.call("task_list")
            assert error["code"] == "unavailable"
            assert client.finish() == 0
            assert "hunter2" not in f"{error} {client.log}"


@one_store
def test_requests_sent_before_the_end_of_input_are_answered(env):
    with StdioClient(env, stateless=True) as client:
        sent = [client.send("tools/call", name="task_create", arguments={"title": "x"}) for _ in range(20)]
        assert client.finish() == 0
        assert len({client.answer(each)["result"]["structuredContent"]["id"] for each in sent}) == 20


@one_store
def test_an_interrupt_ends_the_server_while_its_input_is_open(env):
    with StdioClient(env) as client:
        client.handshake()
        client.process.send_signal(signal.SIGINT)
        assert client.process.wait(PATIENCE_SECONDS) == -signal.SIGINT


@one_store
def test_a_client_that_closes_the_output_ends_the_server_quietly(env):
    reading, writing = os.pipe()
    os.close(reading)
    ping = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
    with open(writing, "wb") as output:  # noqa: PTH123
        done = subprocess.run(SERVER, input=ping, stdout=output, stderr=subprocess.PIPE, env=os.environ | env)
    assert (done.returncode, done.stderr) == (0, b"")


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return result


def test_a_live_host_keeps_its_claim_and_a_killed_ones_task_comes_back(env, shared_url):
    with open_engine(shared_url) as engine, StdioClient(env | {"TODO_ENGINE_LEASE_SECONDS": "2"}) as client:
        other = engine.connect(scope=env["TODO_ENGINE_SCOPE"], actor="bob")
        task = other.task.create(title="Long")
        client.handshake()
        client.call("task_claim", id=task.id)
        first = other.task.get(id=task.id).claim.expires_at

        assert eventually(lambda: time.time() > first.timestamp())
        assert other.task.next().task is None

        client.process.kill()
        assert eventually(lambda: other.task.next(claim=True).task).id == task.id
