"""The ways in that are timed. Each `call` takes an operation's name or a URI, and gives the reply."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks.backlog import AGENT, PEOPLE, SCOPE
from tests.support.acme import open_engine

COMMAND = [sys.executable, "-m", "todo_engine_cli"]


def environment(url):
    return os.environ | {
        "TODO_ENGINE_DATABASE_URL": url,
        "TODO_ENGINE_SCOPE": SCOPE,
        "TODO_ENGINE_ACTOR": PEOPLE[0],
    }


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


class Library:
    def __init__(self, url):
        self.engine = open_engine(url)
        self.todo = self.engine.connect(scope=SCOPE, actor=AGENT, acting_for=PEOPLE[0])

    def call(self, name, arguments):
        return self.todo.read(name.format(**arguments)) if "://" in name else self.todo.call(name, arguments)

    def close(self):
        self.engine.close()


class Stdio:
    """Plain JSON-RPC, so that no client library's time is counted."""

    def __init__(self, url, command=(*COMMAND, "mcp")):
        began, pipe = time.perf_counter(), subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment(url))
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": AGENT, "version": "1"},
        }
        self._request("initialize", hello)
        self._send({"method": "notifications/initialized"})
        self.call("work_item_get", {"id": "BEN-1"})
        self.first_result_seconds = time.perf_counter() - began

    @classmethod
    def empty(cls):
        return cls("", [sys.executable, Path(__file__).with_name("empty_server.py")])

    def _send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def _request(self, method, parameters):
        self._send({"id": 1, "method": method, "params": parameters})
        reply = json.loads(self.process.stdout.readline())
        if "error" in reply or reply["result"].get("isError"):
            raise RuntimeError(reply)
        return reply["result"]

    def call(self, name, arguments):
        if "://" in name:
            return self._request("resources/read", {"uri": name.format(**arguments)})["contents"][0]["text"]
        return self._request("tools/call", {"name": name, "arguments": arguments})["content"][0]["text"]

    def megabytes(self):
        return peak_megabytes(self.process.pid)

    def close(self):
        self.process.communicate()


class CommandLine:
    def __init__(self, url):
        self.environment = environment(url)

    def run(self, *command, given=b""):
        return subprocess.check_output(command, input=given, env=self.environment)

    def call(self, name, arguments):
        return self.run(*COMMAND, "call", name, "-", given=json.dumps(arguments).encode())

    def close(self):
        pass
