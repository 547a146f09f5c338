"""A real server with the web app, and signed-in clients for it: plain HTTP, and Chromium."""

import os
import shutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal

from tests.mcp_host.conftest import Site
from tests.rest.serving import serving
from todo_engine_mcp import HttpApp
from todo_engine_rest import SIGN_IN_COOKIE, create_app
from todo_engine_web import WebPlugin, WebSettings

AXE = Path(__file__).parent / "node_modules/axe-core/axe.min.js"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}


def lacking(message):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)


@pytest.fixture
def store_kind():
    """Pages hold no SQL, so one store is enough."""
    return "sqlite"


@pytest.fixture
def web_settings():
    return WebSettings()


@pytest.fixture
def site(engine, web_settings):
    """The server's URL."""
    mcp = HttpApp(engine)
    plugins = [WebPlugin(engine, web_settings)]
    app = create_app(engine, mounts={"/mcp": mcp}, lifespans=[mcp.lifespan], plugins=plugins)
    with serving(app) as url:
        yield url
        app.end_streams()
        mcp.end_streams()


@pytest.fixture
def token_of(acme):
    browser = acme.engine.browser
    return lambda member: browser.redeem(browser.one_time_code(member, scope=acme.slug))


@pytest.fixture
def http_as(site, engine, token_of):
    """Makes a client with a member's cookie and CSRF token; with None, a stranger."""
    with ExitStack() as clients:

        def http_as(member):
            client = clients.enter_context(httpx2.Client(base_url=site, trust_env=False, verify=False))
            if member:
                token = token_of(member)
                client.cookies.set(SIGN_IN_COOKIE, token, domain="127.0.0.1")
                client.headers["x-csrf-token"] = engine.browser.csrf_token(token)
            return client

        yield http_as


@pytest.fixture
def http(http_as):
    return http_as("alice")


@pytest.fixture
def over_mcp(site, todo):
    """Calls a tool as cursor, for alice, with the SDK's client. Playwright has this thread's event loop."""
    connection = Site(f"{site}/mcp", [], todo.api_key.create(member="alice")).connect("handshake")
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connection) as client:
        yield lambda tool, **arguments: portal.call(partial(client.call, tool, **arguments))


@pytest.fixture(scope="module")
def chromium():
    """For one module, as Playwright's event loop would be in the way of other tests on this thread."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        lacking("No Chromium on the PATH. On Debian: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page_as(chromium, site, token_of):
    """Makes a member's page, or with None a stranger's. A script error or a CSP violation fails the test."""
    faults = []
    with ExitStack() as contexts:

        def page_as(member, viewport=DESKTOP, **options):
            context = chromium.new_context(base_url=site, viewport=viewport, **options)
            contexts.callback(context.close)
            context.set_default_timeout(15_000)
            if member:
                context.add_cookies([{"name": SIGN_IN_COOKIE, "value": token_of(member), "url": site}])
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
            return page

        yield page_as
    assert faults == []


@pytest.fixture
def page(page_as):
    return page_as("alice")


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def sized_page(request, page_as):
    return page_as("alice", request.param)


@pytest.fixture
def axe():
    """Asserts that a page, as it stands, has no serious violation of accessibility."""
    if not AXE.exists():
        lacking("No axe-core. Run: npm ci --prefix tests/web")

    def check(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text())
        found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], [node["html"] for node in each["nodes"][:3]]) for each in serious] == []

    return check
