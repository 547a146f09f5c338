"""A raw JSON-RPC client of a real server process, which sees every byte on its stdout."""

import itertools
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

HANDSHAKE_VERSION = "2025-11-25"
STATELESS_VERSION = "2026-07-28"
PATIENCE_SECONDS = 60
SERVER = (str(Path(sys.executable).with_name("todo-engine")), "mcp")


class ServerEndedError(AssertionError):
    pass


class StdioClient:
    """With `stateless`, every request carries the client's name, if it has one, in `_meta`."""

    def __init__(self, env, *, name="cursor", stateless=False, command=SERVER, cwd=None):
        self.name, self.stateless = name, stateless
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | env,
            cwd=cwd,
        )
        self._ids = itertools.count(1)
        self._answers = {}
        self._notifications = []
        self._lines = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, method, **params):
        """Send a request without waiting, and give its id."""
        if self.stateless:
            envelope = {"protocolVersion": STATELESS_VERSION, "clientCapabilities": {}, **self._client_info()}
            meta = {f"io.modelcontextprotocol/{name}": value for name, value in envelope.items()}
            params["_meta"] = meta | params.get("_meta", {})
        request_id = next(self._ids)
        self.write(
            json.dumps({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}).encode()
        )
        return request_id

    def _client_info(self):
        return {"clientInfo": {"name": self.name, "version": "1"}} if self.name else {}

    def _receive(self):
        line = self._lines.get(timeout=PATIENCE_SECONDS)
        # A server that is killed may leave half a line.
        if line is None or (not line.endswith(b"\n") and self.process.wait(PATIENCE_SECONDS) < 0):
            return False
        message = json.loads(line)
        assert message["jsonrpc"] == "2.0"
        if "method" in message:
            self._notifications.append(message)
        else:
            self._answers[message.get("id")] = message
        return True

    def _receive_more(self):
        if not self._receive():
            raise ServerEndedError(self.log)

    def answer(self, request_id):
        while request_id not in self._answers:
            self._receive_more()
        return self._answers.pop(request_id)

    def notification(self):
        while not self._notifications:
            self._receive_more()
        return self._notifications.pop(0)

    def request(self, method, **params):
        return self.answer(self.send(method, **params))

    def handshake(self):
        if self.stateless:
            return self.request("server/discover")
        answer = self.request(
            "initialize", protocolVersion=HANDSHAKE_VERSION, capabilities={}, **self._client_info()
        )
        self.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}')
        return answer

    def call(self, tool, /, **arguments):
        """A tool's result, or its error, as JSON."""
        return self.request("tools/call", name=tool, arguments=arguments)["result"]["structuredContent"]

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def finish(self):
        """End the input, check that the rest of the output is protocol too, and give the exit status."""
        self.process.stdin.close()
        while self._receive():
            pass
        return self.process.wait(PATIENCE_SECONDS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # A server that ends by itself writes its coverage.
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
            self._reader.join()
            self.process.stdout.close()
            self._log.close()
