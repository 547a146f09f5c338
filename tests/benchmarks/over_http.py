"""REST and MCP through `todo-engine serve`, on connections that stay open."""

import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode

from tests.benchmarks.backlog import AGENT, PEOPLE, SCOPE, Writer
from tests.benchmarks.interfaces import peak_megabytes
from tests.server.clients import API, Http, Mcp, Tools
from tests.server.processes import Server
from tests.support.acme import open_engine
from todo_engine import CATALOG
from todo_engine_cli.remote.routes import Routes

CLIENTS = 8


class KeptAlive(Http):
    def __init__(self, server, key=None):
        super().__init__([server], key)
        self._connection = server.connect()
        self._used_at = time.monotonic()

    @contextmanager
    def connection(self):
        # The server closes an idle connection, as while other interfaces are timed.
        if time.monotonic() - self._used_at > 4:
            self._connection.close()
        self._used_at = time.monotonic()
        yield self._connection

    def checked(self, *request):
        answer = self.send(*request)
        if answer.status >= 400:
            raise RuntimeError(answer.text)
        return answer.text

    def close(self):
        self._connection.close()


class Served:
    """A server of its own, and a key of the admin's."""

    def __init__(self, url, workers=1):
        with open_engine(url) as engine:
            self.key = engine.connect(scope=SCOPE, actor=PEOPLE[0]).api_key.create().key
        self._stack = ExitStack()
        self.server = self._stack.enter_context(
            Server(url, f"--workers={workers}", env={"TODO_ENGINE_RATE_LIMIT": "100000000"})
        )
        self.http = self.client()

    def client(self):
        return self._stack.enter_context(closing(KeptAlive(self.server, self.key)))

    def close(self):
        self._stack.close()


class Rest(Served):
    """The conventional routes, in the agent's session."""

    def __init__(self, url):
        super().__init__(url)
        self.session = Tools(self.http, AGENT, SCOPE).headers
        self.routes = Routes(self.http.send("GET", f"{API}/openapi.json").json, "")

    def call(self, name, arguments):
        if "://" in name:
            request = "GET", f"{API}/resources?{urlencode({'uri': name.format(**arguments)})}", None
        else:
            request = self.routes.request(CATALOG[name], arguments)
        return self.http.checked(*request, self.session)


class McpHttp(Served):
    """With a handshake, as today's IDEs connect."""

    def __init__(self, url):
        super().__init__(url)
        self.mcp = Mcp(self.http, AGENT, SCOPE, stateless=False)

    def call(self, name, arguments):
        if "://" in name:
            message = self.mcp.message("resources/read", uri=name.format(**arguments))
        else:
            message = self.mcp.message("tools/call", name=name, arguments=arguments)
        reply = json.loads(self.http.checked(*message))
        if "error" in reply or reply["result"].get("isError"):
            raise RuntimeError(reply)
        return reply["result"]


def per_second(clients, request, seconds):
    def work(client):
        count = 0
        while time.perf_counter() - began < seconds:
            client.checked(*request())
            count += 1
        return count

    with ThreadPoolExecutor(len(clients)) as pool:
        began = time.perf_counter()
        return f"{sum(pool.map(work, clients)) / (time.perf_counter() - began):,.0f}"


def http_figures(url, options, timed):
    """Labelled figures: the floor, the throughput of the conventional routes with a key alone, and memory."""
    command = (sys.executable, Path(__file__).with_name("empty_litestar.py"))
    with Server(None, command=command) as empty, ExitStack() as stack:
        clients = [stack.enter_context(closing(KeptAlive(empty))) for _ in range(CLIENTS)]
        yield (
            "An empty Litestar handler, ms",
            timed(clients[0].checked, lambda: ("GET", "/"), options.samples),
        )
        yield (
            f"{CLIENTS} clients, empty, a second",
            per_second(clients, lambda: ("GET", "/"), options.seconds),
        )
        floor = peak_megabytes(empty.process.pid)
    writer, tasks = Writer(seed=2), f"{API}/projects/{SCOPE.partition('/')[2]}/tasks"
    requests = {
        "gets": lambda: ("GET", f"{API}/work-items/BEN-{random.randint(1, options.timed_items)}"),
        "lists": lambda: ("GET", f"{tasks}?status=todo"),
        "creates": lambda: ("POST", tasks, writer.task()),
    }
    with closing(Served(url, options.workers)) as served:
        clients = [served.client() for _ in range(CLIENTS)]
        for name, request in requests.items():
            per_second(clients, request, options.seconds / 10)
            yield f"{CLIENTS} clients, {name} a second", per_second(clients, request, options.seconds)
        ours = max(map(peak_megabytes, served.server.workers))
        yield "Peak memory, MB: a worker / the empty handler's", f"{ours:.0f} / {floor:.0f}"
