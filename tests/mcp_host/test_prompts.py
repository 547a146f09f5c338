import json
import re

import pytest
from mcp import MCPError
from mcp.types import PromptReference

from todo_engine import CATALOG
from todo_engine_mcp.instructions import LOOP
from todo_engine_mcp.prompts import PROMPTS
from todo_engine_mcp.tool_list import list_tools

pytestmark = [pytest.mark.anyio]


async def text(agent, name, **arguments):
    (message,) = (await agent.get_prompt(name, arguments)).messages
    return message.content.text


async def test_prompts_are_listed_and_filled_in(connect, era):
    async with connect(era) as agent:
        listed = (await agent.list_prompts()).prompts
        assert {each.name: [one.name for one in each.arguments if one.required] for each in listed} == {
            "plan_feature": ["feature"],
            "work_next_task": [],
            "stand_up": [],
        }
        assert "Pay by {card}" in await text(agent, "plan_feature", feature="Pay by {card}")
        assert "since=24h" in await text(agent, "stand_up", since="")
        assert "scope_slug=WEB-4" in await text(agent, "work_next_task", scope="WEB-4")
        found = await agent.complete(PromptReference(name="stand_up"), {"name": "scope", "value": "w"})
        assert found.completion.values == ["WEB"]


async def test_a_wrong_prompt_or_argument_is_named(connect):
    async with connect() as agent:
        for name, arguments, message in (
            ("standup", {}, "no prompt 'standup'"),
            ("stand_up", {"from": "1h"}, "no argument 'from'"),
            ("plan_feature", {"feature": " "}, "needs feature"),
        ):
            with pytest.raises(MCPError, match=message):
                await agent.get_prompt(name, arguments)


@pytest.mark.parametrize("words", [LOOP, *(each.text for each in PROMPTS.values())], ids=["loop", *PROMPTS])
def test_what_a_model_is_told_to_use_is_in_its_tool_list(words):
    listed = json.dumps(list_tools(with_key=True))
    for name in set(re.findall(r"\w+_\w+|\w+(?==)", words)):
        assert f'"{name}"' in listed or (name in CATALOG and f"operation_call with name={name}" in words), (
            name
        )
