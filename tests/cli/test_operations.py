import json

import pytest

from todo_engine import CATALOG, GROUPS, LARGEST_REQUEST, UnauthorizedError, __version__
from todo_engine_cli.commands.examples import EXAMPLES
from todo_engine_cli.dispatch import GROUPS_IN_HELP


def command_of(operation):
    return f"{operation.group} {operation.verb}".replace("_", "-")


@pytest.mark.parametrize("operation", CATALOG.values(), ids=CATALOG)
def test_every_operation_has_help_that_names_each_field(cli, operation):
    text = cli.ok(f"{command_of(operation)} --help").out
    assert operation.summary in " ".join(text.split())
    assert f"examples:\n  todo-engine {command_of(operation)}" in text
    for name in operation.input_schema["properties"]:
        assert f"--{name.replace('_', '-')}" in text
    assert f"\n  {operation.verb.replace('_', '-')} " in cli.ok(operation.group).out


def test_every_operation_works_as_a_command_and_so_does_every_example(cli, empty_store, repo):
    cli.ok("init --enterprise acme --project WEB")
    cli.ok("member create bob")
    others = (
        "member get bob",
        "member ensure u1",
        f"api-key revoke {json.loads(cli.ok('api-key create --json').out)['id']}",
        "enterprise get",
        "enterprise list",
        "work-item delete WEB-1",
    )
    lines = (*EXAMPLES, *others)
    for line in lines:
        assert cli.example(line).out.strip()
    assert {" ".join(line.split()[:2]) for line in lines} == set(map(command_of, CATALOG.values()))


def test_the_list_of_keys_shows_the_id_that_revokes_one(web):
    made = web.json("api-key create --read-only --projects WEB --expires-at 2099-12-31")
    assert f"    id: {made['id']}" in web.ok("api-key list").out.splitlines()


def test_the_command_in_the_hint_for_a_bad_key_works(web, engine):
    with pytest.raises(UnauthorizedError) as error:
        engine.authenticate("wrong")
    command = error.value.hint.split("`todo-engine ")[1].partition("`")[0]
    assert web.json(command.replace("NAME", "bob"))["member"] == "bob"


def test_the_first_page_of_help_names_every_group(cli):
    assert set(GROUPS_IN_HELP) == {name.replace("_", "-") for name in GROUPS}
    assert "work-item" in cli.ok("--help").out
    assert cli.ok("").out == cli.ok("help").out == cli.ok("-h").out
    assert cli.ok("help task list").out == cli.ok("task list -h").out
    assert cli.ok("--version").out == f"todo-engine {__version__}\n"


def test_required_values_come_by_position_or_by_name(web):
    assert web.json("task create --priority high first")["title"] == "first"
    assert web.json("work_item create --title second --due_date 2030-01-02")["due_date"] == "2030-01-02"
    assert web.json("link add --id WEB-1 WEB-2") == {"id": "WEB-1", "type": "blocks", "target": "WEB-2"}
    assert web.json("task_get web-2")["blocked"] is True
    web.ok("project create API --name Api")
    assert [web.json(f"project get {key}")["key"] for key in ("", "API")] == ["WEB", "API"]


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ("--labels a --labels b", ["a", "b"]),
        ("""--labels '["a", "b"]'""", ["a", "b"]),
        ("""--labels '["a", "b"]' --labels '[c]'""", ["a", "b", "[c]"]),
        ("--labels a,b", ["a,b"]),
        ("--labels ''", []),
    ],
)
def test_lists_are_repeated_options_or_json(web, options, labels):
    assert sorted(web.json(f"task create x {options}")["labels"]) == sorted(labels)


def test_filters_booleans_and_values_that_start_with_a_dash(web):
    web.ok("task create a")
    web.ok("task create '- b' --depends-on WEB-1")
    web.ok("task create --status backlog -- --json")

    def titles(options):
        return [row["title"] for row in web.json(f"task list {options}")["items"]]

    assert titles("--sort -created") == ["--json", "- b", "a"]
    assert titles("--ready") == ["a"]
    assert titles("--no-ready --status todo") == ["- b"]
    assert titles("--status done,backlog --status in-review") == ["--json"]


def test_standard_input_is_stored_unchanged(web):
    text = "  Zoë\r\n\ttwo \x1b[0m\x9b\u202e\n\n"
    assert web.json("task create x --description -", text.encode())["description"] == text
    assert web.json("comment add WEB-1 -", text.encode())["body"] == text
    assert "not UTF-8" in web.refused("comment add WEB-1 -", b"\xff")
    assert "more than" in web.refused("comment add WEB-1 -", b"x" * (LARGEST_REQUEST + 1))


@pytest.mark.parametrize(
    "line", ["--actor bob --json scope get", "scope --json --actor=bob get", "scope get --actor bob --json"]
)
def test_common_options_stand_anywhere(web, line):
    assert json.loads(web.ok(line).out)["actor"] == "bob"


def test_after_change_list_actor_is_the_filter(web):
    web.ok("task create a")
    web.ok("task create b --actor bob")
    assert [each["id"] for each in web.json("--actor alice change list --actor bob")["items"]] == ["WEB-2"]


def test_scope_chooses_the_enterprise(web, acme, monkeypatch):
    monkeypatch.delenv("TODO_ENGINE_SCOPE")
    assert web.json(f"member approve zed --scope {acme.slug}")["approved"] is True
    assert "TODO_ENGINE_SCOPE=" in web.ok(f"scope set {acme.slug}/WEB").err


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("tsk list", "Did you mean 'task'?"),
        ("task lst", "Did you mean 'task list'?"),
        ("task list --prio high", "Did you mean '--priority'?"),
        ("task create", "needs TITLE"),
        ("task create fix login", "no place for 'login'"),
        ("task create x --title y", "no place for 'x'"),
        ("task list WEB-1", "no place for 'WEB-1'"),
        ("task create x --priority low --priority high", "given twice"),
        ("--actor a task list --actor b", "given twice"),
        ("task create x --description --force", "expected one argument"),
        ("task create - --description -", "cannot both"),
        ("task list --actor ''", "--actor is empty"),
        ("init --ide emacs", "Choose from: cursor"),
        ("init --scope acme", "in place of --scope"),
        ("call", "name is missing"),
    ],
)
def test_a_line_that_cannot_be_read_is_explained(cli, line, said):
    run = cli(line)
    assert (run.status, run.out) == (2, "")
    assert said in run.err


def test_the_engine_s_refusals_reach_the_user(web):
    assert "Did you mean 'high'?" in web.refused("task create x --priority hihg")
    error = json.loads(web.refused("task get WEB-9 --json"))
    assert (error["code"], set(error)) == ("not_found", {"code", "message", "hint"})


def test_call_takes_and_gives_json(web):
    assert json.loads(web.ok("""call task_create '{"title": "a"}'""").out)["id"] == "WEB-1"
    assert json.loads(web.ok("call task-create -", b'\xef\xbb\xbf{"title": "b"}').out)["id"] == "WEB-2"
    assert json.loads(web.ok("call task_list").out)["total"] == 2
    for line, code in (("task_list {", "invalid"), ("task_list []", "invalid"), ("nothing", "not_found")):
        assert json.loads(web.refused(f"call {line}"))["code"] == code


def test_db_upgrade_creates_the_schema_once(cli, empty_store):
    assert "Created" in cli.ok("db upgrade").out
    assert "up to date" in cli.ok("db upgrade").out
    versions = cli.json("db upgrade")
    assert versions["before"] == versions["after"]
