import pytest
from litestar import Litestar, Response, get

from tests.rest.serving import serving
from todo_engine_web import WebSettings


@pytest.fixture
def web_settings():
    @get("/users/octocat")
    async def account() -> Response[dict[str, object]]:
        return Response({"id": 583231, "login": "octocat"})

    @get("/users/octo-org")
    async def organisation() -> dict[str, object]:
        return {"id": 6811672, "login": "octo-org", "type": "Organization"}

    with serving(Litestar([account, organisation], logging_config=None)) as url:
        yield WebSettings(github_api_url=url)


def test_only_an_admin_invites_and_the_login_becomes_an_id(http, http_as, todo):
    def invite(client, login):
        return client.post("/admin/invite", data={"login": login, "projects": "WEB"}).status_code

    assert invite(http_as("bob"), "octocat") == 403
    assert [invite(http, login) for login in ("nobody", "a/b", "octo-org", "@octocat")] == [
        404,
        400,
        400,
        303,
    ]
    invited = todo.member.get(id="octocat")
    assert (invited.github_id, invited.projects) == (583231, ("WEB",))
