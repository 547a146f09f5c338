import os
import re
import subprocess
import sys
from base64 import urlsafe_b64encode
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

import httpx2
import pytest
from litestar import Litestar, Request, Response, get, post
from litestar.response import Redirect

from tests.rest.serving import serving
from tests.server.processes import Server
from tests.support.acme import open_engine
from tests.web.conftest import DESKTOP, PHONE
from todo_engine_web import WebSettings

# No other test may use it, as memberships are found across the shared store.
GITHUB_ID = 7_000_001


@pytest.fixture
def web_settings():
    """With a stand-in for GitHub, on which one account is signed in and has authorised the app."""
    asked = {}

    @get("/login/oauth/authorize")
    async def authorize(request: Request) -> Redirect:
        asked.update(request.query_params.items())
        return Redirect(f"{asked['redirect_uri']}?{urlencode({'code': 'c0de', 'state': asked['state']})}")

    @post("/login/oauth/access_token", status_code=200)
    async def token(request: Request) -> Response[Any]:
        if (form := await request.form())["code"] == "outage":
            return Response("", status_code=502)
        answer = exchange(form)
        if "json" in request.headers.get("accept", ""):
            return Response(answer)
        return Response(urlencode(answer), media_type="application/x-www-form-urlencoded")

    def exchange(form):
        if (form["client_id"], form["redirect_uri"]) != (asked["client_id"], asked["redirect_uri"]):
            return {"error": "redirect_uri_mismatch"}
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).rstrip(b"=").decode()
        if (form["client_secret"], form["code"], challenge) != ("s3cret", "c0de", asked["code_challenge"]):
            return {"error": "bad_verification_code"}
        return {"access_token": "gho_1", "token_type": "bearer", "scope": ""}

    @get("/api/v3/user")
    async def user(request: Request) -> dict[str, Any]:
        return {"id": GITHUB_ID} if request.headers["authorization"] == "Bearer gho_1" else {}

    with serving(Litestar([authorize, token, user], logging_config=None)) as url:
        yield WebSettings(github_url=url, github_client_id="app", github_client_secret="s3cret")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_github_signs_a_member_in_until_access_is_lost(page_as, todo, viewport):
    page = page_as(None, viewport)
    page.goto("/projects/WEB/list")
    page.get_by_role("link", name="Sign in with GitHub").click()
    assert "not a member" in page.get_by_role("alert").inner_text()
    todo.member.update(id="bob", github_id=GITHUB_ID)
    page.goto("/projects/WEB/list")
    page.get_by_role("link", name="Sign in with GitHub").click()
    page.wait_for_url("**/projects/WEB/list")
    todo.member.revoke(name="bob")
    page.reload()
    assert "/sign-in" in page.url


def test_a_callback_needs_its_own_state_and_code(http_as):
    browser = http_as(None)

    def callback():
        at_github = browser.get("/sign-in/github").headers["location"]
        return browser.get(at_github).headers["location"]

    assert "not begun in this browser" in http_as(None).get(callback()).text
    assert "not begun in this browser" in browser.get(callback().replace("state=", "state=x")).text
    assert "did not confirm" in browser.get(callback().replace("c0de", "other")).text
    assert "did not confirm" in browser.get(callback().replace("c0de", "outage")).text
    assert "was cancelled" in browser.get(callback().replace("code=c0de", "error=access_denied")).text


@pytest.mark.parametrize("count", [64, 90])
def test_the_cookie_fits_a_browser_however_many_projects_are_allowed(http_as, acme, todo, count):
    with todo.transaction() as batch:
        batch.member.update(id="bob", projects=[batch.project.create(key=f"P{n}").key for n in range(count)])
    bob, code = http_as(None), acme.engine.browser.one_time_code("bob", scope=acme.slug)
    cookie = bob.post("/sign-in/link", data={"code": code}).headers["set-cookie"]
    assert len(cookie) < 4096
    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie) == (True, True)
    assert [bob.get(f"/projects/{key}/tree").status_code for key in ("P63", "WEB")] == [200, 404]


def test_someone_who_has_lost_access_can_still_sign_out(http_as, todo):
    bob = http_as("bob")
    todo.member.revoke(name="bob")
    assert bob.post("/sign-out").headers["clear-site-data"] == '"storage"'


def test_the_demo_prints_a_link_that_works_once(empty_url):
    with Server(empty_url, "--demo") as server, httpx2.Client(base_url=server.url, trust_env=False) as http:
        line = next(each for each in iter(server.process.stdout.readline, "") if each.startswith("Sign in:"))
        form = {"code": re.search(r"code=(\S+)", line)[1], "next": "//other.example"}
        assert http.post("/sign-in/link", data=form).headers["location"] == "/"
        assert "Take card payments" in http.get("/projects/SHOP/board").text
        assert http.post("/sign-in/link", data=form).status_code == 401


def test_the_command_makes_a_link_for_a_member_and_only_an_admin_for_another(acme, shared_url):
    def sign_in(member, actor):
        words = [
            "sign-in",
            member,
            "--url",
            "https://todo.example.com",
            "--scope",
            acme.slug,
            "--actor",
            actor,
        ]
        environment = os.environ | {"TODO_ENGINE_DATABASE_URL": shared_url}
        command = [sys.executable, "-m", "todo_engine_cli", *words]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    assert "Only an admin" in sign_in("alice", "bob").stderr
    code = sign_in("bob", "alice").stdout.strip().removeprefix("https://todo.example.com/sign-in/link?code=")
    with open_engine(shared_url) as engine:
        assert engine.browser.signed_in(engine.browser.redeem(code)).member.get(id="me").name == "bob"
