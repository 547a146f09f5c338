"""The web app as a part of a Litestar app that also has the REST API."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, quote

from litestar import HttpMethod, Request, Response, route
from litestar.config.app import AppConfig
from litestar.datastructures import Cookie, UploadFile
from litestar.exceptions import NotFoundException
from litestar.handlers import HTTPRouteHandler
from litestar.plugins import InitPlugin

from todo_engine import ForbiddenError, NotFoundError, TodoEngine, TodoEngineError
from todo_engine_rest import CSRF_HEADER, check_csrf, correlation_id_of, logged_failure
from todo_engine_web import assets
from todo_engine_web.errors import refusal, signed_out_page
from todo_engine_web.pages import routes
from todo_engine_web.routing import Route
from todo_engine_web.settings import WebSettings
from todo_engine_web.visit import Fields, Reply, Visit

AnyRequest = Request[Any, Any, Any]
READ_THREADS = 3
HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "manifest-src 'self'; worker-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class WebPlugin(InitPlugin):
    """Adds the pages, at the root of the app. The engine stays yours to close."""

    def __init__(self, engine: TodoEngine, settings: WebSettings | None = None) -> None:
        self._engine, self._settings = engine, settings or WebSettings()
        self._reads = ThreadPoolExecutor(READ_THREADS, "todo-engine-web-read")
        self._writes = engine.write_threads()

    def on_app_init(self, app_config: AppConfig) -> AppConfig:
        app_config.route_handlers += [assets.serve, *map(self._handler, routes())]
        if otherwise := app_config.exception_handlers.get(Exception):

            def no_page(request: AnyRequest, error: Exception) -> Response[Any]:
                if "text/html" not in request.headers.get("accept", ""):
                    return otherwise(request, error)
                visit, missing = self._visit(request), NotFoundError("There is no such page.")
                return _response(visit, signed_out_page(visit, missing))

            app_config.exception_handlers[NotFoundException] = no_page
        return app_config

    def _handler(self, target: Route) -> HTTPRouteHandler:
        methods = [HttpMethod.GET, HttpMethod.HEAD] if target.method == "GET" else [HttpMethod.POST]

        @route(list(target.paths), http_method=methods, include_in_schema=False)
        async def handle(request: AnyRequest) -> Response[Any]:
            visit = self._visit(request)
            answer = partial(_answer, target, visit, request.path_params)
            if target.method == "POST":
                await _read_form(request, visit)
                reply = await self._writes.run(visit.form["code"] if target.public else visit.token, answer)
            else:
                reply = await asyncio.get_running_loop().run_in_executor(self._reads, answer)
            return _response(visit, reply)

        return handle

    def _visit(self, request: AnyRequest) -> Visit:
        scope, headers = request.scope, dict(request.headers.items())
        site = self._settings.public_url or f"{scope['scheme']}://{headers.get('host', '')}"
        query = Fields(parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True))
        path = quote(scope["path"], errors="replace")
        sent = site.rstrip("/"), path, headers, request.cookies, query
        return Visit(self._engine, self._settings, *sent, correlation_id_of(scope))


async def _read_form(request: AnyRequest, visit: Visit) -> None:
    pairs = []
    for name, value in (await request.form()).multi_items():
        if isinstance(value, UploadFile):
            visit.files[name] = value.filename, await value.read()
        else:
            pairs.append((name, value or ""))
    visit.form = Fields(pairs)


def _answer(target: Route, visit: Visit, parameters: dict[str, Any]) -> Reply:
    try:
        _admit(target, visit)
        return target.answer(visit, **parameters)
    except TodoEngineError as error:
        return refusal(visit, error)
    except Exception as error:
        return refusal(visit, logged_failure(error, visit.correlation_id))


def _admit(target: Route, visit: Visit) -> None:
    if target.method == "POST":
        # The sign-in forms have no session to tie a token to.
        if visit.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise ForbiddenError("This form was sent from another site.", "Open the page here, and retry.")
        if not target.public:
            check_csrf(visit.engine, visit.token, visit.headers.get(CSRF_HEADER) or visit.form["csrf"])
    elif not target.public and not visit.by_script:
        # So that the claims take in a project that the member has been given since.
        visit.keep_token(visit.engine.browser.refresh(visit.token))


def _response(visit: Visit, reply: Reply) -> Response[Any]:
    secure = visit.site.startswith("https:") or visit.headers.get("x-forwarded-proto") == "https"
    cookies = [
        Cookie(key=name, value=value, max_age=seconds, httponly=True, secure=secure, samesite="lax")
        for name, (value, seconds) in visit.new_cookies.items()
    ]
    return Response(
        reply.body,
        status_code=reply.status,
        media_type=reply.media_type,
        headers=HEADERS | reply.headers,
        cookies=cookies,
    )
