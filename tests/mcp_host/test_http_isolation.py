"""The catalog's isolation test, over HTTP."""

import json

import pytest

from tests.engine.test_isolation import ACROSS_ENTERPRISES, GUESS, crossings
from tests.support.acme import Acme
from tests.support.borders import CALLS, REFUSALS, SECRET, furnish
from todo_engine import CATALOG, RESOURCES

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("border", ["enterprise", "project"])
async def test_what_is_across_a_border_is_as_if_absent(serve, era, engine, acme, todo, border):
    owner = Acme.create(engine, f"{acme.slug}-far") if border == "enterprise" else acme
    own, far = furnish(acme, "WEB"), furnish(owner, "FAR", SECRET, by_uuid=era == "handshake")
    todo.member.update(id="cursor", role="admin")
    key = todo.api_key.create(member="alice", projects=None if border == "enterprise" else ["WEB"]).key
    before = owner.connect(scope=None).change.list().cursor
    async with serve(2) as site, site.connect(era, key=key) as agent:
        for name in ACROSS_ENTERPRISES:
            calls = list(crossings(name, own, far, members=border == "enterprise"))
            assert calls, name
            for across, missing, _, absent in calls:
                seen, expected = [await agent.refusal(name, **call) for call in (across, missing)]
                assert seen["code"] in REFUSALS.get(name, ("not_found", "forbidden")), (name, seen)
                seen, expected = (GUESS.sub("", json.dumps(each)) for each in (seen, expected))
                assert far.renamed(seen, absent) == expected, (name, across)
        assert owner.connect(scope=None).change.list().cursor == before

        results = [await agent.read_resource(each.uri) for each in RESOURCES if each.is_concrete]
        for name in ACROSS_ENTERPRISES:
            for call in CALLS[name](own):
                if not CATALOG[name].is_write(call):
                    results.append(await agent.call_tool(name, call, meta=agent.meta))
        for result in results:
            assert SECRET not in result.model_dump_json()
            assert "FAR" not in result.model_dump_json()


async def test_remote_callers_cannot_reach_other_enterprises_directly(serve, era):
    async with serve() as site, site.connect(era) as agent:
        assert (await agent.refusal("enterprise_list"))["code"] == "forbidden"
        assert (await agent.refusal("enterprise_create", slug="mine"))["code"] == "forbidden"
