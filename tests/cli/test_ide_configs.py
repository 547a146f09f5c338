import json
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from todo_engine import Settings
from todo_engine_cli.setup import jsonc
from todo_engine_cli.setup.ides import ide_named
from todo_engine_cli.setup.server_entry import plan_edit

URL = "TODO_ENGINE_DATABASE_URL"
TEAM_STORE = Settings(database_url="postgresql://ann:hunter2@db.invalid/work")
CONFIGS = {
    "Cursor": (".cursor/mcp.json", "mcpServers"),
    "VS Code": (".vscode/mcp.json", "servers"),
    "claude": (".mcp.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "gemini_cli": (".gemini/settings.json", "mcpServers"),
    "zed": (".zed/settings.json", "context_servers"),
}


def write(repo, ide, data):
    path = repo / CONFIGS[ide][0]
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def entry_in(text, ide):
    return (tomllib.loads if ide == "codex" else jsonc.load)(text)[CONFIGS[ide][1]]["todo-engine"]


def planned(repo, ide, settings=None):
    edit = plan_edit(ide_named(ide), repo, settings or Settings())
    return entry_in(edit.text, ide), edit


def test_each_ide_gets_an_entry_in_its_own_file(cli, repo):
    cli.ok("init " + " ".join(f"--ide '{name}'" for name in CONFIGS))
    for ide, (file, _) in CONFIGS.items():
        entry = entry_in((repo / file).read_text(), ide)
        assert Path(entry["command"]).is_absolute()
        assert entry["args"][-1] == "mcp"
        root = "${workspaceFolder}" if ide in ("Cursor", "VS Code") else str(repo)
        assert entry["env"] == {"PROJECT_MCP_ROOT": root}
    assert json.loads((repo / ".mcp.json").read_text())["mcpServers"]["todo-engine"]["type"] == "stdio"


@pytest.mark.parametrize(
    ("ide", "text"),
    [
        ("zed", ""),
        ("zed", "// only a comment"),
        ("zed", '{"theme": "a//b", "x": "/*,}"}'),
        ("zed", '// top\n{\n\t"theme": "One", // why\n\t/* "context_servers": {} */\n}\n'),
        ("zed", '\ufeff{\r\n  "context_servers": {\r\n    "other": {"args": [1,],} // last\r\n  }\r\n}\r\n'),
        ("zed", '{"context_servers": {"a": {}}, "context_servers": { // none\n}}'),
        ("codex", ""),
        ("codex", '\ufeff# top\r\nmodel = "x" # why\r\n\r\n[mcp_servers.other]\r\ncommand = "y"\r\n'),
        ("codex", '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"'),
        ("codex", '[mcp_servers]\ntodo-engine.enabled = true\na.command = "a"\n'),
        ("codex", 'mcp_servers.todo-engine.enabled = true\nmodel = "x"\n'),
        ("codex", '[mcp_servers.todo-engine.tools.x]\napproval_mode = "prompt"\n'),
        ("codex", 'mcp_servers = { a = { command = "a" } }\n'),
        ("codex", 'mcp_servers.a.command = "a"\nmodel = "x"\n'),
        ("codex", '[mcp_servers.todo-engine]\nenabled = true # mine\nenv = { A = "b" }\n[tui]\nx = 1\n'),
    ],
)
def test_a_config_only_gains_text(repo, ide, text):
    path = write(repo, ide, text)
    _, edit = planned(repo, ide)
    edit.file.save(edit.text)
    after = path.read_bytes().decode()
    remaining = iter(after)
    assert all(character in remaining for character in text)
    assert after.startswith("\ufeff") == text.startswith("\ufeff")
    assert after.count("\r\n") == (after.count("\n") if "\r\n" in text else 0)
    assert entry_in(after.removeprefix("\ufeff"), ide)["env"]["PROJECT_MCP_ROOT"] == str(repo)
    _, again = planned(repo, ide)
    assert again.file.save(again.text) == "unchanged"


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*,}é\n'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('a"/'), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.text('ab"/'), VALUES), st.sampled_from([None, 2, "\t"]), st.text("ab", max_size=1))
def test_editing_json_agrees_with_editing_the_value(document, indent, name):
    assert json.loads(jsonc.put(json.dumps(document, indent=indent), [name], [1])) == document | {name: [1]}


def test_the_user_s_additions_to_the_entry_stay(repo):
    own = {"command": "/gone/todo-engine", "args": ["mcp", "--tools", "all"], "timeout": 5}
    env = {"A": "b", "PROJECT_MCP_ROOT": "/gone"}
    write(repo, "claude", json.dumps({"mcpServers": {"todo-engine": own | {"env": env}}}))
    entry, _ = planned(repo, "claude")
    assert Path(entry["command"]).exists()
    assert (entry["args"][-3:], entry["timeout"]) == (own["args"], 5)
    assert entry["env"] == {"A": "b", "PROJECT_MCP_ROOT": str(repo)}


def test_the_user_s_own_command_and_store_stay_and_are_pointed_out(repo):
    own = {"command": sys.executable, "args": ["wrap.py", "mcp"], "env": {URL: "${OTHER}"}}
    write(repo, "claude", json.dumps({"mcpServers": {"todo-engine": own}}))
    entry, edit = planned(repo, "claude", TEAM_STORE)
    assert (entry["command"], entry["args"], entry["env"][URL]) == (sys.executable, own["args"], "${OTHER}")
    assert len(edit.notes) == 2


@pytest.mark.parametrize(
    ("ide", "reference"),
    [
        ("Cursor", f"${{env:{URL}}}"),
        ("VS Code", f"${{env:{URL}}}"),
        ("claude", f"${{{URL}}}"),
        ("gemini_cli", f"${{{URL}}}"),
        ("codex", None),
        ("zed", None),
    ],
)
def test_a_server_s_url_is_referred_to_and_a_file_s_is_written(repo, ide, reference):
    entry, edit = planned(repo, ide, TEAM_STORE)
    assert "hunter2" not in edit.text + "".join(edit.notes)
    assert entry["env"].get(URL) == reference
    assert entry.get("env_vars") == ([URL] if ide == "codex" else None)
    assert any(URL in note for note in edit.notes)
    entry, _ = planned(repo, ide, Settings(database_url="sqlite:///data/todo.db"))
    assert entry["env"][URL] == f"sqlite:///{repo}/data/todo.db"


@pytest.mark.parametrize(
    ("ide", "data", "cause"),
    [
        ("zed", '{\n"a": 1\n"b": 2}', "line 3"),
        ("zed", "{,}", "line 1"),
        ("zed", "{} /* open", "line 1"),
        ("zed", "[]", "not an object"),
        ("zed", '{"context_servers": []}', "context_servers is not an object"),
        ("zed", '{"context_servers": {"todo-engine": {"args": "mcp"}}}', "args"),
        ("zed", '{"context_servers": {"todo-engine": {"url": "https://team.invalid"}}}', "at a URL"),
        ("zed", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", "[mcp_servers\n", "line 1"),
    ],
)
def test_a_config_that_cannot_be_read_stops_init_before_any_change(cli, repo, own_home, ide, data, cause):
    path = write(repo, ide, data)
    before = path.read_bytes()
    said = cli.refused(f"init --ide cursor --ide {ide}")
    assert cause in said
    assert str(path) in said
    assert path.read_bytes() == before
    assert {each.name for each in repo.iterdir()} == {".git", path.parent.name}
    assert list(own_home.iterdir()) == []


def test_a_linked_private_config_stays_linked_and_private(cli, repo, tmp_path):
    real = tmp_path / "mcp.json"
    real.write_text("{}")
    real.chmod(0o600)
    (repo / ".mcp.json").symlink_to(real)
    cli.ok("init --ide claude-code")
    assert "todo-engine" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o600
