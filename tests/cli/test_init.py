import tomllib

import pytest

from todo_engine import PIN_FILE

FOREIGN_PIN = 'scope = "team/WEB"\nproject_id = "01a2d698-087d-7d8e-9726-ac882e0ae150"\n'


def slugs(cli):
    return [each["slug"] for each in cli.json("enterprise list")["items"]]


def test_init_makes_what_is_missing_and_then_changes_nothing(cli, empty_store, repo, monkeypatch):
    (repo / "src").mkdir()
    monkeypatch.chdir(repo / "src")
    cli.ok("init --enterprise Acme --project shop --ide cursor")
    pin = tomllib.loads((repo / PIN_FILE).read_text())
    assert pin == {"scope": "acme/SHOP", "project_id": cli.json("project get")["id"]}
    assert slugs(cli) == ["acme"]
    assert cli.json("scope get --actor cursor-vscode")["acting_for"] == "alice"

    cursor = cli.json("change list")["cursor"]
    for line in ("init --enterprise acme --project SHOP --ide cursor", "init"):
        assert {each["state"] for each in cli.json(line)["files"]} == {"unchanged"}
    assert cli.json("change list")["cursor"] == cursor


def test_plain_init_gives_the_folder_a_project_of_its_own(cli, empty_store, store_kind, repo, monkeypatch):
    first = cli.json("init")
    assert first["scope"] == {"sqlite": "local/WEB", "postgres": "default/WEB"}[store_kind]
    (repo / PIN_FILE).unlink()
    assert cli.json("init")["project_id"] == first["project_id"]

    namesake = repo.parent / "other" / "web"
    namesake.mkdir(parents=True)
    monkeypatch.setenv("PROJECT_MCP_ROOT", str(namesake))
    if store_kind == "sqlite":
        assert cli.json("init")["project_id"] != first["project_id"]
    else:
        assert "--project WEB" in cli.refused("init")


@pytest.mark.parametrize("pin", [FOREIGN_PIN, 'scope = "team/WEB"\n', "scope = [", 'database = "x"\n'])
def test_only_an_explicit_project_replaces_a_pin_that_does_not_work(cli, empty_store, repo, pin):
    (repo / PIN_FILE).write_text(pin)
    assert PIN_FILE in cli.refused("init")
    assert (repo / PIN_FILE).read_text() == pin
    cli.ok("init --project API --actor alice")
    assert cli.json("task create x")["id"] == "API-1"


def test_a_pin_keeps_its_comments_and_its_enterprise(cli, empty_store, repo, monkeypatch):
    cli.ok("init --enterprise globex --project OLD")
    cli.ok("init --enterprise acme --project WEB")
    (repo / PIN_FILE).write_bytes(b'# ours\r\nscope = "acme/WEB"\r\n')
    assert "add --project" in cli.refused("init --enterprise globex")
    monkeypatch.setenv("TODO_ENGINE_SCOPE", "globex/OLD")
    assert "TODO_ENGINE_SCOPE=globex/OLD overrides" in cli.ok("init").err
    assert (repo / PIN_FILE).read_bytes().startswith(b'# ours\r\nscope = "acme/WEB"\r\nproject_id')
    assert cli.json("init --project API")["scope"] == "acme/API"

    monkeypatch.delenv("TODO_ENGINE_SCOPE")
    (repo / PIN_FILE).unlink()
    assert "--enterprise" in cli.refused("init --project API")
    assert cli.json("init --enterprise globex")["scope"] == "globex/WEB"


def test_a_member_who_is_no_admin_can_join_what_exists(web, acme, repo):
    line = f"init --actor bob --enterprise {acme.slug} --project WEB"
    assert web.json(f"{line} --ide cursor")["scope"] == f"{acme.slug}/WEB"
    web.ok("member approve zed")
    web.ok("member revoke zed")
    assert "admin" in web.refused(f"{line} --ide zed")


def test_a_pin_in_a_subfolder_is_pointed_out_and_not_copied(cli, repo, monkeypatch):
    cli.ok("init --project WEB")
    cli.ok("project create API")
    (repo / "api").mkdir()
    (repo / "api" / PIN_FILE).write_text('scope = "API"')
    monkeypatch.chdir(repo / "api")
    assert "overrides the pin" in cli.ok("init").err
    assert "local/WEB" in (repo / PIN_FILE).read_text()


def test_a_pin_whose_lines_end_in_cr_is_kept(cli, repo):
    first = cli.json("init --project SHOP")
    (repo / PIN_FILE).write_bytes((repo / PIN_FILE).read_bytes().replace(b"\n", b"\r"))
    assert cli.json("init")["project_id"] == first["project_id"]


@pytest.mark.parametrize("root", ["/", "~"])
def test_the_top_and_the_home_folder_are_refused(cli, own_home, monkeypatch, root):
    monkeypatch.setenv("PROJECT_MCP_ROOT", root)
    assert "not a project's folder" in cli.refused("init --project WEB")
    assert list(own_home.iterdir()) == []
