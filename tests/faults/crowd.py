"""The clients of a soak. Each runs in a thread until `over` is set, and raises at its first surprise."""

import itertools
import time
from contextlib import ExitStack
from urllib.parse import urlencode

from tests.faults.writers import Writer, succeeded
from tests.server.clients import API, Mcp, Tools
from tests.support.stdio_client import StdioClient

LONGEST_PAUSE_SECONDS = 0.25
WRITE_SHARE = 0.25
CALLS_IN_A_SESSION = 100
# Longer than the server bears a client that does not read.
STALL_SECONDS = 75
TASKS = "project://current/tasks"
READS = (
    ("task_list", {}),
    ("task_list", {"ready": True, "limit": 100}),
    ("task_next", {}),
    ("work_item_get", {"id": "WEB-1"}),
    ("scope_get", {}),
    ("scope_search", {"query": "single"}),
    ("change_list", {"newest_first": True}),
    ("plan_get", {}),
)
ROUTES = ("/projects", "/projects/WEB/tasks?status=todo", "/tasks/WEB-1", "/members")


class Client:
    def __init__(self, kind, http, env, chance, over):
        self.kind, self.http, self.env, self.chance, self.over = kind, http, env, chance, over
        self.writer = Writer()
        # Calls or events; for a client that does not read, streams.
        self.count = 0
        self.slowest = 0

    def run(self):
        getattr(self, f"_{self.kind}")()

    def _work(self, connect, also_read):
        """`connect` opens a session and gives its `call`. `also_read` is a read that is no tool."""
        call = connect()
        steps = self.writer.steps(lambda *given: call(*given), self.chance)
        while not self.over.wait(self.chance.uniform(0, LONGEST_PAUSE_SECONDS)):
            began = time.monotonic()
            if self.chance.random() < WRITE_SHARE:
                next(steps)
            elif self.chance.random() < 0.2:
                also_read()
            else:
                name, arguments = self.chance.choice(READS)
                succeeded(name, call(name, arguments))
            self.count += 1
            self.slowest = max(self.slowest, time.monotonic() - began)
            if self.count % CALLS_IN_A_SESSION == 0:
                call = connect()

    def _rest(self):
        def get():
            answer = self.http.send("GET", API + self.chance.choice(ROUTES))
            assert answer.status == 200, answer.text

        self._work(lambda: Tools(self.http, "cursor", "WEB").call, get)

    def _mcp(self, stateless=False):
        reader = Mcp(self.http, "cursor", "WEB", stateless=stateless)
        self._work(
            lambda: Mcp(self.http, "cursor", "WEB", stateless=stateless).call,
            lambda: reader.request("resources/read", uri=TASKS),
        )

    def _stateless_mcp(self):
        self._mcp(stateless=True)

    def _stdio(self):
        with StdioClient(self.env) as client:
            client.handshake()
            self._work(
                lambda: lambda name, arguments: client.call(name, **arguments),
                lambda: client.request("resources/read", uri=TASKS)["result"],
            )
            assert (client.finish(), client.log) == (0, "")

    def _follow(self, open_stream, check):
        """Takes some events, hangs up, and comes back. The server's stopping ends the last stream."""
        while not self.over.is_set():
            with ExitStack() as stack:
                try:
                    events = stack.enter_context(open_stream())
                except OSError:
                    if self.over.is_set():
                        return
                    raise
                for event in itertools.islice(events, self.chance.randint(20, 500)):
                    if self.over.is_set():
                        return
                    check(event)
                    self.count += 1

    def _events(self):
        cursor = self.http.send("GET", f"{API}/changes?newest_first=true").json["cursor"]

        def check(change):
            nonlocal cursor
            assert change["cursor"] == cursor + 1, f"After {cursor} came {change}."
            cursor += 1

        self._follow(lambda: self.http.events("GET", f"{API}/events?since={cursor}"), check)

    def _subscription(self):
        def check(message):
            assert message["method"].startswith("notifications/"), message

        uri = f"{TASKS}?{urlencode({'status': 'in_progress', 'sort': '-updated_at'})}"
        self._follow(lambda: Mcp(self.http, "cursor", "WEB", stateless=True).listen(uri), check)

    def _stalled(self):
        while not self.over.is_set():
            with self.http.events("GET", f"{API}/events?since=0"):
                self.count += 1
                self.over.wait(STALL_SECONDS)
