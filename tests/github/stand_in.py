"""A stateful stand-in for GitHub on loopback. Every request and reply is checked against the description."""

import json
import re
import threading
import time
import traceback
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.github import description
from tests.github.endpoints import AnswerError, Endpoints, Listing
from tests.github.tracker import FakeTimer, Repository
from todo_engine_github import GitHubIssues, Timer, sync

TOKEN = "ghp_standInToken0123456789"


class Request(NamedTuple):
    method: str
    target: str
    body: object


class Fault(NamedTuple):
    """What GitHub documents for every endpoint, and so describes for none. Status 0 drops the connection."""

    status: int
    headers: dict = {}  # noqa: RUF012
    message: str = "Failed"
    # The request takes effect all the same.
    lands: bool = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def answer(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, json.loads(data) if data else None)
        status, headers, payload = self.server.answer(request, self.headers)
        if not status:
            self.close_connection = True
            return
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(payload),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = do_PATCH = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self._lock = f"http://127.0.0.1:{self.server_port}", threading.Lock()
        self.violations = []
        self.reset()

    def reset(self):
        self.timer = FakeTimer()
        self.repo = Repository(self.timer, self.url)
        self.requests, self.former_names, self.largest_page, self.busy_seconds = [], set(), 100, 0.0
        # Gets each request before it is answered, and may give a `Fault`.
        self.meddle = lambda request: None
        # Until then, a reply says that it has used up the rate limit.
        self.spent_until = self._closed_until = 0

    def __enter__(self):
        description.operations()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert not self.violations, "\n".join(self.violations)

    def tracker(self, repo="acme/shop", token=TOKEN, now=None):
        return GitHubIssues(
            repo, token, api_url=self.url, timer=Timer(now or self.timer.now, self.timer.sleep)
        )

    def sync(self, todo, **options):
        with self.tracker() as tracker:
            return sync(todo, tracker, **options)

    @property
    def writes(self):
        return [each for each in self.requests if each.method != "GET"]

    def fail_once(self, method, fault):
        def meddle(request):
            if request.method == method:
                self.meddle = lambda request: None
                return fault
            return None

        self.meddle = meddle

    def answer(self, request, headers):
        began = time.perf_counter()
        self.requests.append(request)
        try:
            fault = self.meddle(request)
            with self._lock:
                return self._answer(request, headers, fault)
        except Exception:
            self.violations.append(f"{request}\n{traceback.format_exc()[-1500:]}")
            return 400, {}, b"{}"
        finally:
            self.busy_seconds += time.perf_counter() - began

    def _answer(self, request, headers, fault):
        assert self.timer.now() >= self._closed_until, "It did not wait for the rate limit."
        assert headers["User-Agent"]
        assert headers["X-GitHub-Api-Version"]
        if headers.get("Authorization", "").split()[-1:] != [TOKEN]:
            fault = Fault(401, message="Bad credentials")
        if fault is None or fault.lands:
            status, extra, body = self._serve(request)
        if fault:
            status, extra, body = fault.status, fault.headers, {"message": fault.message}
            self._closed_until = int(extra.get("x-ratelimit-reset", 0)) or self.timer.now() + int(
                extra.get("retry-after", 0)
            )
        elif self.spent_until > self.timer.now():
            extra |= {"x-ratelimit-remaining": 0, "x-ratelimit-reset": self.spent_until}
            self._closed_until = self.spent_until
        payload = json.dumps(body).encode()
        if request.method == "GET" and status == 200:
            extra["ETag"] = f'W/"{sha256(request.target.encode() + payload).hexdigest()}"'
            if headers.get("If-None-Match") == extra["ETag"]:
                return 304, extra, b""
        return status, extra, payload

    def _serve(self, request):
        target = urlsplit(request.target)
        # GitHub's redirects and links name a repository by its id.
        path, query = (
            re.sub(r"^/repositories/42\b", f"/repos/{self.repo.name}", target.path),
            dict(parse_qsl(target.query)),
        )
        operation, match = next(
            (each, match)
            for each in description.operations()
            if each.method == request.method and (match := each.pattern.fullmatch(path))
        )
        values = {name: unquote(text) for name, text in match.groupdict().items()}
        operation.check_request(values, query, request.body)
        name, by_id = (
            "{owner}/{repo}".format(**values),
            f"{self.url}/repositories/42{path[match.end('repo') :]}",
        )
        headers = {}
        try:
            if name in self.former_names:
                raise AnswerError(301, "Moved Permanently", {"Location": by_id})
            if name not in (self.repo.name, *(to for to, _ in self.repo.gone.values())):
                raise AnswerError(404, "Not Found", {})
            endpoints = Endpoints(self.repo, values, query, request.body)
            status, body = getattr(endpoints, re.sub(r"\W", "_", operation.name))()
        except AnswerError as error:
            status, message, headers = error.args
            body = {"message": message, "documentation_url": "https://docs.github.com/rest"}
        if isinstance(body, Listing):
            page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), self.largest_page)
            if page * size < len(body.entries):
                headers["Link"] = f'<{by_id}?{urlencode(query | {"page": page + 1})}>; rel="next"'
            body = [*map(body.show, body.entries[(page - 1) * size : page * size])]
        operation.check_reply(status, body)
        return status, headers, body
