"""What the README and the docs link to or name is there, and their tables agree with the product."""

import re
from functools import cache, reduce
from urllib.parse import urlsplit

import pytest

import todo_engine
from tests.cli.conftest import cli
from tests.docs.pages import PAGES, ROOT, spans_in
from tests.mcp_host.conftest import anyio_backend, connect
from todo_engine import CATALOG, GROUPS, RESOURCES, TodoEngineError
from todo_engine.runtime.settings import VARIABLES
from todo_engine_cli.dispatch import COMMANDS
from todo_engine_rest.openapi import document

__all__ = ["anyio_backend", "cli", "connect"]

# These are about working on the project, so they also name the tests' options and variables.
FOR_DEVELOPERS = ("architecture.md", "performance.md", "reliability.md")
OTHER_PROGRAMS = ("uv ", "nox ", "pytest ", "gh ", "pg_restore", "docker ", "task export")
# Other programs read or write these.
OTHER_NAMES = {"FORWARDED_ALLOW_IPS", "https_proxy", "no_proxy", "todo_engine_requests_total"}
OPTION = re.compile(r"(?<![\w=-])(?<!-- )--[a-z][a-z-]*")
SPANS = [
    (name, span)
    for name, page in PAGES.items()
    for span in page.spans
    if name not in FOR_DEVELOPERS and not span.startswith(OTHER_PROGRAMS)
]


@pytest.fixture
def store_kind():
    return "sqlite"


def test_every_link_leads_to_a_file_and_a_heading():
    by_path, broken = {page.path: page for page in PAGES.values()}, []
    for name, page in PAGES.items():
        for link in map(urlsplit, page.links):
            target = (page.path.parent / link.path).resolve() if link.path else page.path
            if not link.scheme and not (
                target.exists() and (not link.fragment or link.fragment in by_path[target].anchors)
            ):
                broken.append((name, link.geturl()))
    assert broken == []


def test_the_readme_lists_every_page():
    assert {f"docs/{name}" for name in PAGES} - set(PAGES["README.md"].links) == {"docs/README.md"}


def test_every_name_and_variable_is_in_the_source():
    files = [*ROOT.glob("packages/*/src/**/*.py"), *ROOT.glob("hosts/*/src/**/*.py"), ROOT / "compose.yaml"]
    known = {word for file in files for word in re.findall(r"\w+", file.read_text())} | CATALOG.keys()
    named = {(page, word) for page, span in SPANS for word in re.findall(r"\b[A-Za-z]+_\w+", span)}
    assert ("model.md", "task_create") in named
    assert {(page, word) for page, word in named if word not in known | OTHER_NAMES} == set()


def test_every_method_is_on_its_object(engine, todo):
    objects = {"todo": todo, "engine": engine, "TodoEngine": todo_engine.TodoEngine}
    pattern = re.compile(r"(?<![\w/.-])(todo|engine|TodoEngine)((?:\.[a-z_]+)+)")
    named = {match for _, span in SPANS if span != "todo.txt" for match in pattern.findall(span)}
    assert ("todo", ".task.create") in named
    for owner, path in named:
        reduce(getattr, path.split(".")[1:], objects[owner])


def test_every_command_and_option_is_in_the_help(cli):
    @cache
    def options_of(*command):
        return set(OPTION.findall(cli.ok(f"{' '.join(command)} --help").out.partition("examples:")[0]))

    def command_in(words):
        first = words[0].replace("-", "_")
        if first in (*GROUPS, "db", "github"):
            return words[:2] if words[1:] and re.fullmatch("[a-z-]+", words[1]) else None
        return words[:1] if words[0] in COMMANDS else None

    anywhere = options_of().union(
        *map(options_of, (*COMMANDS, *CATALOG, "github sync", "change follow", "db backup"))
    )
    unknown = set()
    for page, span in SPANS:
        if words := span.removeprefix("todo-engine ").split():
            command = command_in(words)
            assert command or not re.match("todo-engine [a-z]", span), (page, span)
            allowed = options_of(*command) if command else anywhere
            unknown |= {(page, span, each) for each in OPTION.findall(span) if each not in allowed}
    assert unknown == set()


def test_every_route_is_in_the_openapi_document():
    served = {(method.upper(), path) for path, methods in document("")["paths"].items() for method in methods}
    pattern = re.compile(r"(GET|POST|PUT|PATCH|DELETE) (/[^?\s]*)")
    named = {match for span in PAGES["rest.md"].spans for match in pattern.findall(span)}
    assert ("POST", "/initialize") in named
    assert named - served == set()


def test_the_table_of_commands_is_whole():
    listed = {spans_in(row[0])[0].split()[0] for row in PAGES["cli.md"].table("the-command-line")}
    assert listed == {*COMMANDS, "GROUP", "change"}


def test_the_table_of_operations_is_the_catalog():
    listed = {
        f"{group}_{verb}"
        for groups, verbs, _ in PAGES["model.md"].table("the-model-and-its-rules")
        for group in spans_in(groups)
        for verb in re.findall(r"\w+", re.sub(r"\(.*?\)", "", verbs))
    }
    assert listed == CATALOG.keys()


def test_the_table_of_settings_is_the_engines():
    listed = {key: variable for variable, key, _ in PAGES["model.md"].table("settings") if variable}
    assert listed == {f"`{key}`": f"`{variable}`" for key, variable in VARIABLES.items()}


def test_the_table_of_errors_is_the_librarys():
    listed = {(*spans_in(code), *spans_in(name)) for code, name, _ in PAGES["model.md"].table("errors")}
    exported = (getattr(todo_engine, name) for name in todo_engine.__all__ if name.endswith("Error"))
    assert listed == {(each.code, each.__name__) for each in exported if each is not TodoEngineError}


def test_the_table_of_resources_has_each_uri_and_parameter():
    listed = {
        spans_in(row[0])[0]: set(spans_in(row[2].replace("paging", "`limit` `cursor` `offset`")))
        for row in PAGES["resources.md"].table("resources-and-search")
        if len(row) == 3
    }
    assert listed == {
        each.uri: {each.operation} if each.takes == "*" else set(each.query) for each in RESOURCES
    }


def test_the_uris_that_answer_questions_can_be_read(todo):
    todo.sprint.create(name="Sprint 5")
    todo.work_item.create(title="Checkout", type="story")
    rows = [row for row in PAGES["resources.md"].table("resources-and-search") if len(row) == 2]
    assert rows
    for _, answer in rows:
        assert todo.read(spans_in(answer)[-1])


@pytest.mark.anyio
async def test_the_table_of_tools_is_the_default_list(connect):
    listed = {name for _, names in PAGES["mcp.md"].table("tools") for name in spans_in(names)}
    async with connect() as client:
        assert listed == {tool.name for tool in (await client.list_tools()).tools}
