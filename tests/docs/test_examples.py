"""Every fenced block of the README and the docs is run, or is known not to run here."""

import asyncio
import json
import os
import re
import shutil
import tarfile
import tomllib
from functools import partial
from pathlib import Path

import httpx2
import pytest

from tests.cli.conftest import EXAMPLE_FILES, repo
from tests.docs.pages import EXAMPLES
from tests.docs.reader import Reader, commands_in, is_shell
from tests.engine import test_embedding
from tests.github.conftest import github
from tests.github.stand_in import TOKEN
from tests.mcp_host.conftest import anyio_backend, connect
from tests.rest import test_plugin
from tests.server.conftest import key
from tests.support.backlogs import BACKLOG_MD, BEADS, titles
from tests.support.stdio_client import HANDSHAKE_VERSION, SERVER, StdioClient
from todo_engine import PIN_FILE, TodoEngine
from todo_engine_github import GitHubIssues

__all__ = ["anyio_backend", "connect", "github", "key", "repo"]

# Each of these sections has one block, which the test reads from the page.
RUN_ELSEWHERE = {
    "library.md#a-plain-script": test_embedding.test_the_plain_script_prints_what_its_comments_say,
    "library.md#inside-an-async-web-app": (
        test_embedding.test_the_web_app_commits_or_rolls_back_its_order_and_task_together
    ),
    "rest.md#in-your-own-app": test_plugin.test_the_example_in_the_docs_runs,
}
RUN_HERE = set()
TEAM_SERVER, TEAM_DATABASE, KEY = (
    "https://todo.example.com",
    "postgresql://todo@db.example.com/todo",
    "tek_...",
)
JIRA = "Summary,Issue key,Issue id,Issue Type,Status,Project key\nPay by card,SHOP-1,1,Task,To Do,SHOP\n"
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": HANDSHAKE_VERSION,
        "capabilities": {},
        "clientInfo": {"name": "cursor", "version": "1"},
    },
}


def follows(*sections):
    RUN_HERE.update(sections)
    return pytest.mark.parametrize("reader", [sections], indirect=True, ids="+".join)


@pytest.fixture
def store_kind():
    """The examples that are about PostgreSQL ask for it."""
    return "sqlite"


@pytest.fixture
def reader(request, repo, monkeypatch):
    """In a repository whose project is WEB, with the files that the examples name."""
    Path("jira.csv").write_text(JIRA)
    Path("plan.json").write_bytes(EXAMPLE_FILES["plan.json"])
    Path(".beads").mkdir()
    Path(".beads/issues.jsonl").write_bytes(BEADS)
    with Reader([block for section in request.param for block in EXAMPLES[section]], monkeypatch) as reader:
        yield reader
    assert not reader.unread, "The test must run each block of its sections."


@pytest.fixture
def own():
    """The reader's session on the embedded store."""
    with TodoEngine.open() as engine:
        yield engine.connect()


def test_every_section_with_an_example_has_a_test():
    runnable = {
        section: [block for block in blocks if not is_shell(block) or commands_in(block)]
        for section, blocks in EXAMPLES.items()
    }
    assert {section for section, blocks in runnable.items() if blocks} == RUN_HERE | RUN_ELSEWHERE.keys(), (
        "Give the section a test here, or put its commands in reader.NOT_RUN with the reason."
    )
    assert all(len(EXAMPLES[section]) == 1 for section in RUN_ELSEWHERE)


@follows("README.md#todo-engine")
def test_the_first_screen(reader, repo, own):
    (url,) = reader.shell()
    assert httpx2.get(f"{url}/readyz", trust_env=False).status_code == 200
    reader.own["~/your/repository"] = repo
    reader.shell()
    assert titles(own) == ["Fix login", "Pay by card"]
    assert "todo-engine" in json.loads(Path(".cursor/mcp.json").read_text())["mcpServers"]
    assert own.task.get(id=reader.python()["task"].id).status == "done"


@follows("agents.md#plans-the-next-task-schedules-and-undo")
def test_the_agents_loop(reader, todo):
    reader.python(todo=todo)
    assert [each.status for each in todo.work_item.list().items] == ["done"] * 3


@follows("cli.md#the-command-line", "cli.md#importing", "cli.md#setting-up-a-project")
def test_the_command_line(reader, own):
    _, _, ready, offered, _ = reader.shell()
    assert "Fix login" in ready
    assert "Fix login" in offered
    own.comment.add(id="WEB-1", body="Seen on Safari, at login")
    found, *_, followed = reader.shell()
    assert "WEB-1" in found
    assert own.task.list(labels="checkout").total == 2
    assert json.loads(followed.splitlines()[0])["action"] == "created"

    reader.shell()
    assert [each.key for each in own.project.list().items] == ["WEB"]
    assert own.task.list().total == 5

    assert tomllib.loads(reader.text("toml")).keys() == tomllib.loads(Path(PIN_FILE).read_text()).keys()


@follows("mcp.md#handshake", "cli.md#setting-up-an-ide", "mcp.md#tools")
def test_an_ide_that_is_set_up_by_hand(reader, repo, own, own_home):
    for title in ("First", "Second"):
        own.task.create(title=title)
    reader.shell()
    reader.own |= {"/full/path/to/todo-engine": SERVER[0], "/full/path/to/project": repo}
    entry = json.loads(reader.text("json"))["mcpServers"]["todo-engine"]
    command = entry["command"], *entry["args"]
    with StdioClient(entry["env"], name="my-agent", command=command, cwd=own_home) as client:
        client.handshake()
        assert not client.request("tools/call", **json.loads(reader.text("json")))["result"].get("isError")
    assert own.task.get(id="WEB-2").blocked


@pytest.mark.anyio
@follows("mcp.md#keys")
async def test_sending_the_context_key(reader, connect):
    async with connect("discovery", requires_key=True) as client:
        names = await reader.async_python(client=client)
        assert (await client.call("task_list", meta=names["meta"]))["total"] == 0
        assert (await client.refusal("task_list"))["code"] == "unauthorized"


@pytest.mark.anyio
@follows("mcp.md#subscriptions")
async def test_listening(reader, connect, todo, monkeypatch):
    async with connect("discovery") as client, asyncio.timeout(60):
        read, contents = client.read_resource, []

        async def noted(uri):
            contents.append(await read(uri))

        monkeypatch.setattr(client, "read_resource", noted)
        listening = asyncio.create_task(reader.async_python(client=client))
        # The example does not say when it has subscribed, so the writes go on until it hears one.
        while not contents and not listening.done():
            todo.task.create(title="Urgent", priority="high")
            await asyncio.sleep(0.1)
        listening.cancel()
        with pytest.raises(asyncio.CancelledError):
            await listening
    assert "Urgent" in contents[0].contents[0].text


@pytest.mark.anyio
@follows("mcp.md#in-your-own-asgi-app")
async def test_mounting_mcp(reader, engine, key):
    async def serve(app):
        headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), headers=headers) as http:
            return (await http.post("http://localhost/any/path", json=INITIALIZE)).json()

    reader.own["...  # serve"] = "answer = await serve(mcp)  #"
    names = await reader.async_python(engine=engine, serve=serve)
    assert names["answer"]["result"]["_meta"]["context_key"]


@follows("import.md#importing")
def test_importing(reader, own, tmp_path):
    with tarfile.open("backlog.tar.gz", "w:gz") as archive:
        for name, text in BACKLOG_MD.items():
            (tmp_path / "page").write_text(text)
            archive.add(tmp_path / "page", name)
    reader.shell()
    assert titles(own) == ["Index products", "Pay", "Search box", "Ship"]


@follows("export.md#export-and-backup")
def test_exporting(reader, own):
    own.task.create(title="Fix login")
    outline = reader.shell()[2]
    assert all(
        "Fix login" in text for text in (outline, *map(Path.read_text, map(Path, ("acme.jsonl", "web.csv"))))
    )
    (backup,) = Path().glob("*.db")
    with TodoEngine.open(f"sqlite:///{backup}") as copy:
        assert titles(copy.connect()) == ["Fix login"]
    assert b"Fix login" in reader.python()["file"].getvalue()


@follows("export.md#moving-from-sqlite-to-postgresql")
def test_moving_to_postgres(reader, own, empty_postgres_url):
    own.task.create(title="Fix login")
    reader.own[TEAM_DATABASE] = empty_postgres_url
    reader.shell()
    with TodoEngine.open(empty_postgres_url) as engine:
        assert titles(engine.connect(scope="WEB")) == ["Fix login"]


@pytest.mark.skipif(not shutil.which("curl") and os.environ.get("CI") != "true", reason="Install curl.")
@follows(
    "server.md#for-a-team",
    "rest.md#rest-api",
    "rest.md#imports-and-exports",
    "cli.md#using-a-teams-server",
    "mcp.md#over-http",
)
def test_a_team_starts_a_server_and_bob_uses_it(reader, empty_postgres_url, monkeypatch):
    reader.own[TEAM_DATABASE] = empty_postgres_url
    *_, made, url = reader.shell()
    monkeypatch.delenv("TODO_ENGINE_DATABASE_URL")
    reader.own |= {TEAM_SERVER: url, KEY: re.search(r"tek_\S+", made)[0]}
    reader.own[KEY] = re.search(r"tek_\S+", reader.shell()[2])[0]

    monkeypatch.setenv("URL", url)
    monkeypatch.setenv("KEY", reader.own[KEY])
    created, listed, completed = map(json.loads, reader.shell())
    assert [each["id"] for each in listed["items"]] == [created["id"]]
    assert (completed["task"]["creator"], completed["task"]["status"]) == ("bob", "done")
    assert json.loads(reader.shell()[0])["created"] == 1
    assert "Pay by card" in Path("web.csv").read_text()

    claimed = reader.shell()[-1]
    assert "Pay by card" in claimed
    assert "in_progress" in claimed
    assert url in Path(".cursor/mcp.json").read_text()

    entry = json.loads(reader.text("json"))
    headers = entry["headers"] | {"Accept": "application/json, text/event-stream"}
    answer = httpx2.post(entry["url"], headers=headers, json=INITIALIZE, trust_env=False).json()
    assert answer["result"]["_meta"]["scope"]["slug"] == "acme/WEB"


@follows("github.md#github-issues", "github.md#from-python")
def test_syncing_with_a_stand_in_for_github(reader, own, github, monkeypatch):
    for number in range(1, 8):
        own.task.create(title=f"Task {number}")
    github.repo.open("Theirs")
    reader.own |= {"$(gh auth token)": TOKEN, "github sync": f"github sync --api-url {github.url}"}
    _, pulled, _, planned, pushed = reader.shell()
    assert pulled.startswith("WEB-8 <- #1: created")
    assert planned.startswith("WEB-7 -> new: created")
    assert "WEB-7 -> #2: created" in pushed

    github.repo.open("Later")
    monkeypatch.setattr("todo_engine_github.GitHubIssues", partial(GitHubIssues, api_url=github.url))
    assert [each.issue for each in reader.python()["report"].pulled] == ["3"]
