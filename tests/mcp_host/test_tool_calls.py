import asyncio
import json

import pytest

from todo_engine import CATALOG, LARGEST_REQUEST, Todo
from todo_engine.runtime import write_threads
from todo_engine_mcp.workers import READ_THREADS

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("era", ["handshake", "discovery", "stateless"])
async def test_a_task_is_created_listed_claimed_and_completed(connect, era):
    title = 'Ünï "quoted" 日本語 \u2028 🎉'
    async with connect(era) as client:
        first = await client.call("task_create", title=title, description="a\r\n\tb \n")
        second = await client.call("task_create", title="Then", depends_on=[first["id"]])
        assert (first["title"], first["description"], first["assignee"]) == (title, "a\r\n\tb \n", None)
        assert [row["id"] for row in (await client.call("task_list", ready=True))["items"]] == [first["id"]]

        picked = await client.call("task_next", claim=True)
        assert (picked["task"]["id"], picked["task"]["claim"]["holder"]) == (first["id"], "cursor")
        assert (await client.call("task_next"))["task"] is None
        done = await client.call("task_complete", id=first["id"], note="Done")
        assert [row["id"] for row in done["unblocked"]] == [second["id"]]


async def test_a_result_and_a_refusal_are_also_compact_text(connect):
    async with connect() as client:
        for arguments in ({"title": "é"}, {"title": ""}):
            result = await client.call_tool("task_create", arguments)
            compact = json.dumps(result.structured_content, separators=(",", ":"), ensure_ascii=False)
            assert [each.text for each in result.content] == [compact]


async def test_an_unlisted_operation_is_reached_by_name_or_through_operation_call(connect):
    async with connect() as client:
        assert "project_get" not in client.greeting["tools"]
        direct = await client.call("project_get", id="WEB")
        for given in ({}, {"arguments": {"id": "WEB"}}, {"arguments": '{"id": "WEB"}'}):
            assert await client.call("operation_call", name="project_get", **given) == direct


async def test_help_lists_the_operations_and_shows_all_arguments_of_one(connect):
    async with connect() as client:
        assert list((await client.call("operation_help"))["operations"]) == list(CATALOG)
        assert list((await client.call("operation_help", name="link"))["operations"]) == [
            "link_add",
            "link_remove",
        ]
        shown = await client.call("operation_help", name="task_update")
        assert shown["input_schema"] == CATALOG["task_update"].input_schema


async def test_a_correlation_id_comes_in_meta_or_as_an_argument(connect, todo):
    meta = {"correlation_id": "meta"}
    async with connect() as client:
        await client.call("operation_help", meta)
        await client.call("task_create", meta, title="x")
        await client.call("task_create", meta, title="x", correlation_id="own")
        await client.call(
            "operation_call", name="task_create", arguments={"title": "x"}, correlation_id="outer"
        )
    journalled = [todo.change.list(id=f"WEB-{n}", full=True).items[0].correlation_id for n in (1, 2, 3)]
    assert journalled == ["meta", "own", "outer"]


async def test_a_bad_call_says_how_to_fix_it_and_changes_nothing(connect):
    bad_calls = [
        ("task_creat", {"title": "x"}, "not_found", "task_create"),
        ("task_create", {"titel": "x"}, "invalid", "title"),
        ("task_create", {"title": "x", "status": "open"}, "invalid", "in_progress"),
        ("task_create", {"title": "x", "description": "x" * LARGEST_REQUEST}, "too_large", "several calls"),
        ("operation_call", {}, "invalid", "operation_help"),
        ("operation_call", {"name": ["task_list"]}, "invalid", "name"),
        ("operation_call", {"name": "task_create", "title": "x"}, "invalid", "arguments"),
        ("operation_call", {"name": "task_create", "arguments": "{"}, "invalid", '{"id"'),
        ("operation_help", {"name": "task_creat"}, "not_found", "task_create"),
        ("operation_help", {"operation": "task_create"}, "invalid", "name"),
    ]
    async with connect() as client:
        for tool, arguments, code, advice in bad_calls:
            error = await client.refusal(tool, **arguments)
            assert (error["code"], advice in error["hint"]) == (code, True), error
        assert (await client.call("task_list"))["total"] == 0


async def test_a_bug_is_logged_and_not_shown(connect, monkeypatch, caplog):
    async with connect() as client:
        with monkeypatch.context() as patch:
            patch.setattr(Todo, "call", lambda *_: {}["a private detail"])
            error = await client.refusal("task_list")
        assert error["code"] == "internal"
        assert "a private detail" in caplog.text
        assert "a private detail" not in str(error)
        assert (await client.call("task_list"))["total"] == 0


async def test_of_eight_callers_on_one_connection_exactly_one_gets_the_task(connect, era, todo):
    async with connect(era) as client:
        for _ in range(3):
            task = todo.task.create(title="By id")
            claims = await asyncio.gather(
                *(client.call_tool("task_claim", {"id": task.id}) for _ in range(8))
            )
            assert [each.structured_content["code"] for each in claims if each.is_error] == ["conflict"] * 7

            task = todo.task.create(title="By task_next")
            picks = await asyncio.gather(*(client.call("task_next", claim=True) for _ in range(8)))
            assert [each["task"]["id"] for each in picks if each["task"]] == [task.id]


async def test_reads_are_answered_while_writes_wait(connect, todo):
    count = 2 * (READ_THREADS + write_threads.THREADS)
    async with connect() as client:
        with todo.transaction():
            writes = [asyncio.create_task(client.call("task_create", title="x")) for _ in range(count)]
            for _ in range(3):
                assert (await client.call("task_list"))["total"] == 0
            assert not any(write.done() for write in writes)
        assert len({task["id"] for task in await asyncio.gather(*writes)}) == count


async def test_a_default_list_is_under_4_kb(connect, todo):
    for number in range(30):
        todo.task.create(
            title=f"Retry the payment webhook when the provider times out ({number})",
            description="Long. " * 200,
            assignee="bob",
        )
    async with connect() as client:
        result = await client.call_tool("task_list")
    assert len(result.structured_content["items"]) == 25
    assert len(result.content[0].text.encode()) < 4_096


async def test_a_hint_that_names_an_unlisted_tool_says_how_to_call_it(connect):
    async with connect() as client:
        epic = await client.call("work_item_create", title="Launch", type="epic")
        assert "operation_call" in (await client.refusal("task_update", id=epic["id"], title="x"))["hint"]
        assert "operation_call" not in (await client.refusal("task_get", id=epic["id"]))["hint"]
