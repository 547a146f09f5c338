"""Plain HTTP clients. Each `call` gives an operation's result, or its error, as JSON."""

import itertools
import json
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPMessage

from tests.support.stdio_client import HANDSHAKE_VERSION, STATELESS_VERSION

API = "/api/v1"


@dataclass
class Answer:
    status: int
    headers: HTTPMessage
    text: str

    @property
    def json(self):
        if self.headers.get_content_type() == "text/event-stream":
            return list(events_in(self.text.splitlines()))[-1]
        return json.loads(self.text)

    @property
    def outcome(self):
        body = self.json
        return body if self.status < 400 else {name: body[name] for name in ("code", "message", "hint")}


def events_in(lines):
    for line in lines:
        if line.startswith("data:") and line[5:].strip():
            yield json.loads(line[5:])


class Http:
    """Sends each request to the next server, on a connection of its own."""

    def __init__(self, servers, key=None):
        self._servers = itertools.cycle(servers)
        self._headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {key}"} if key else {}
        )

    @contextmanager
    def connection(self):
        with closing(next(self._servers).connect()) as connection:
            yield connection

    @contextmanager
    def open(self, method, path, body=None, headers=None):
        with self.connection() as connection:
            content = None if body is None else json.dumps(body).encode()
            connection.request(method, path, content, self._headers | (headers or {}))
            with connection.getresponse() as response:
                yield response

    def send(self, *request, **options):
        with self.open(*request, **options) as response:
            return Answer(response.status, response.headers, response.read().decode())

    @contextmanager
    def events(self, *request, **options):
        with self.open(*request, **options) as response:
            assert response.status == 200, response.read()
            yield events_in(line.decode() for line in response)


class Tools:
    """The REST handshake and tool routes."""

    def __init__(self, http, name, scope):
        self.http = http
        hello = {"client": {"name": name, "version": "1"}, "scope_slug": scope}
        self.headers = {"X-Context-Key": http.send("POST", f"{API}/initialize", hello).json["context_key"]}

    def call(self, name, arguments):
        return self.http.send("POST", f"{API}/tools/{name}", arguments, self.headers).outcome


class Mcp:
    """Streamable HTTP, with a handshake or stateless."""

    def __init__(self, http, name, scope, *, stateless):
        self.http, self.path, self.stateless = http, f"/mcp?scope={scope}", stateless
        self.info = {"name": name, "version": "1"}
        self.headers = {"Accept": "application/json, text/event-stream"}
        self.meta = {}
        if stateless:
            self.headers["MCP-Protocol-Version"] = STATELESS_VERSION
            envelope = {
                "protocolVersion": STATELESS_VERSION,
                "clientCapabilities": {},
                "clientInfo": self.info,
            }
            self.meta = {f"io.modelcontextprotocol/{field}": value for field, value in envelope.items()}
            self.meta["context_key"] = self.request("server/discover")["_meta"]["context_key"]
            return
        hello = self.message(
            "initialize", protocolVersion=HANDSHAKE_VERSION, capabilities={}, clientInfo=self.info
        )
        answer = http.send(*hello)
        session, self.capabilities = answer.headers["Mcp-Session-Id"], answer.json["result"]["capabilities"]
        self.headers |= {"MCP-Protocol-Version": HANDSHAKE_VERSION, "Mcp-Session-Id": session}
        http.send("POST", self.path, {"jsonrpc": "2.0", "method": "notifications/initialized"}, self.headers)

    def message(self, method, **params):
        headers = dict(self.headers)
        if self.stateless:
            headers["Mcp-Method"] = method
            if name := params.get("name") or params.get("uri"):
                headers["Mcp-Name"] = name
            params["_meta"] = self.meta
        return "POST", self.path, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers

    def request(self, method, **params):
        answer = self.http.send(*self.message(method, **params))
        assert "result" in answer.json, answer.text
        return answer.json["result"]

    def call(self, name, arguments):
        return self.request("tools/call", name=name, arguments=arguments)["structuredContent"]

    def listen(self, uri):
        return self.http.events(
            *self.message("subscriptions/listen", notifications={"resourceSubscriptions": [uri]})
        )
