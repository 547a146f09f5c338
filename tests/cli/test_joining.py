"""What init writes for a team's server, and for agents. None of it needs a server."""

import pytest

from tests.cli.test_ide_configs import CONFIGS, entry_in, write
from todo_engine import PIN_FILE
from todo_engine_cli.setup.agents_md import BEGIN, END, SECTION

SERVER = "https://todo.example.com"
URL = f"{SERVER}/mcp?scope=acme/WEB"
JOIN = f"init --url {SERVER}/mcp --enterprise acme --project WEB"


def bearer(reference):
    return {"headers": {"Authorization": f"Bearer {reference}"}}


ENTRIES = {
    "Cursor": {"type": "http", "url": URL, **bearer("${env:TODO_ENGINE_API_KEY}")},
    "VS Code": {"type": "http", "url": URL, **bearer("${env:TODO_ENGINE_API_KEY}")},
    "claude": {"type": "http", "url": URL, **bearer("${TODO_ENGINE_API_KEY}")},
    "gemini_cli": {"httpUrl": URL, **bearer("${TODO_ENGINE_API_KEY}")},
    "codex": {"url": URL, "bearer_token_env_var": "TODO_ENGINE_API_KEY"},
}


@pytest.mark.parametrize("ide", ENTRIES)
@pytest.mark.parametrize("was_local", [False, True])
def test_each_ide_gets_its_own_form_of_a_remote_entry(cli, repo, ide, was_local):
    comment = "# Mine\n" if ide == "codex" else "// Mine\n"
    path = write(repo, ide, comment)
    if was_local:
        cli.ok(f"init --ide '{ide}'")
    assert "nothing was checked" in cli.ok(f"{JOIN} --ide '{ide}'").err
    assert entry_in(path.read_text(), ide) == ENTRIES[ide]
    assert path.read_text().startswith(comment)
    assert cli.json(f"{JOIN} --ide '{ide}'")["files"] == [{"file": str(path), "state": "unchanged"}]


def test_zed_is_told_what_to_add_as_it_cannot_refer_to_the_key(cli, repo):
    assert URL in cli.ok(f"{JOIN} --ide zed").err
    assert not (repo / CONFIGS["zed"][0]).exists()


def test_a_header_of_the_users_own_stays_only_for_the_same_server(cli, repo):
    own = f'{{"servers": {{"todo-engine": {{"url": "{URL}", "headers": {{"Authorization": "mine"}}}}}}}}'
    path = write(repo, "VS Code", own)
    (repo / PIN_FILE).write_text('scope = "acme/OPS"')
    cli.ok(f"init --url {SERVER} --ide vscode")
    assert entry_in(path.read_text(), "VS Code")["url"] == f"{SERVER}/mcp?scope=acme/OPS"
    assert "mine" in path.read_text()
    cli.ok("init --url https://other.example.com --ide vscode")
    assert "mine" not in path.read_text()


def test_a_key_is_not_sent_to_another_server_than_its_own(cli, repo, monkeypatch):
    assert "TODO_ENGINE_API_KEY is not set" in cli.refused(JOIN)
    monkeypatch.setenv("TODO_ENGINE_URL", "https://other.example.com")
    assert "different servers" in cli.refused(f"{JOIN} --ide cursor")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, f"{SECTION}\n"),
        ("# Rules", f"# Rules\n\n{SECTION}\n"),
        ("# Rules\r\n", f"# Rules\n\n{SECTION}\n".replace("\n", "\r\n")),
        (f"Above\n{BEGIN}\nOld\n{END}\nBelow\n", f"Above\n{SECTION}\nBelow\n"),
    ],
    ids=["new", "appended", "crlf", "replaced"],
)
def test_agents_md_gets_one_section_and_keeps_the_rest(cli, repo, before, after):
    path = repo / "AGENTS.md"
    if before:
        path.write_bytes(before.encode())
    for _ in range(2):
        cli.ok("init --agents-md")
        assert path.read_bytes().decode() == after


def test_broken_markers_change_nothing(cli, repo):
    (repo / "AGENTS.md").write_text(f"{BEGIN}\nMy own text\n")
    assert END in cli.refused("init --agents-md")
    assert not (repo / PIN_FILE).exists()
