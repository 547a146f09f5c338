"""Host, Origin, size and rate; the log, the metrics and the health checks; and mounts behind them all."""

import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import httpx2
import pytest

from tests.rest.serving import serving
from todo_engine import LARGEST_REQUEST, InvalidError, UnavailableError
from todo_engine.runtime import write_threads
from todo_engine_rest import ServerSettings, create_app
from todo_engine_rest.api import READ_THREADS
from todo_engine_rest.calls import Call
from todo_engine_rest.exchange import RefusalError
from todo_engine_rest.guards import RateLimit

no_store_matters = pytest.mark.parametrize("store_kind", ["sqlite"])
PATHS = ("/api/v1/tasks", "/mcp", "/mcp/")


async def echo(scope, receive, send):
    body = (await receive())["body"]
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body", "body": dict(scope["headers"])[b"x-correlation-id"] + body})


@no_store_matters
def test_host_and_origin_are_checked(serve, api, http):
    serve({"/mcp": echo}, allowed_hosts=["Todo.example.com", "*.example.org"])
    for headers, status in [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "192.0.2.7"}, 200),
        ({"Host": "todo.example.com:443"}, 200),
        ({"Host": "a.example.org"}, 200),
        ({"Origin": "https://todo.example.com"}, 200),
        ({"Host": "other.example.com", "Origin": "http://other.example.com"}, 403),
        ({"Host": "localhost.example.com"}, 403),
        ({"Origin": "https://other.example.com"}, 403),
        ({"Origin": "http://192.0.2.7"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        for path in (*PATHS, "/healthz"):
            response = http.get(path, headers=api.headers | headers)
            assert response.status_code == status, (path, headers)
            assert "access-control-allow-origin" not in response.headers


@no_store_matters
def test_a_mount_needs_a_key_and_gets_the_body_and_correlation_id(serve, api, http):
    serve({"/mcp": echo})
    response = http.post("/mcp", content=b"!", headers=api.headers)
    assert response.text == response.headers["x-correlation-id"] + "!"
    assert (http.post("/mcp").status_code, http.post("/mcpx").status_code) == (401, 404)


@no_store_matters
def test_a_large_body_is_refused_whether_or_not_it_says_so(serve, api, http):
    serve({"/mcp": echo})
    for path in PATHS[:2]:
        for content in (b" " * (LARGEST_REQUEST + 1), iter([b" " * LARGEST_REQUEST, b" "])):
            assert http.post(path, content=content, headers=api.headers).json()["code"] == "too_large"


@no_store_matters
def test_each_key_has_one_rate_for_the_api_and_mounts(serve, api, http, todo):
    serve({"/mcp": echo}, rate_limit_per_minute=2)
    responses = [http.get(path, headers=api.headers) for path in PATHS]
    assert [each.status_code for each in responses] == [200, 200, 429]
    assert 0 < int(responses[-1].headers["retry-after"]) <= 60
    assert http.get(PATHS[0], headers={"Authorization": f"Bearer {todo.api_key.create().key}"}).is_success


def test_a_rate_starts_anew_after_a_minute():
    times = iter([0, 59, 60, 61])
    limit = RateLimit(1, lambda: next(times))
    for wait in ("1", "59"):
        limit.count("key")
        with pytest.raises(RefusalError) as refusal:
            limit.count("key")
        assert refusal.value.reply.headers["retry-after"] == wait


@no_store_matters
def test_a_request_is_one_log_line_with_no_secret(api, key, caplog):
    with caplog.at_level(logging.INFO, "todo_engine_rest"):
        refused = api.request("GET", f"/tasks?status={key.key}", headers={"X-Correlation-Id": "run-7"})
        api.request("GET", f"/nothing/{key.key}")
        # A line is written after its response, and so before the next.
        api.http.get("/healthz")
    lines = [each.getMessage() for each in caplog.records if each.name == "todo_engine_rest.requests"]
    (line,) = (json.loads(each) for each in lines if "run-7" in each)
    assert (line["operation"], line["status"], line["path"]) == ("task_list", 400, "/api/v1/tasks")
    assert "/nothing/" in "".join(lines)
    assert key.key not in "".join(lines) + refused.text


@no_store_matters
def test_metrics_need_their_token_and_name_only_operations(serve, api, http):
    assert http.get("/metrics").status_code == 404
    serve(metrics_token="sesame")
    for path in ("/tasks/WEB-77", "/tasks/WEB-78", "/whatever"):
        api.request("GET", path)
    assert http.get("/metrics", headers=api.headers).status_code == 401
    text = http.get("/metrics", headers={"Authorization": "Bearer sesame"}).text
    assert 'todo_engine_requests_total{operation="task_get",status="404"} 2.0' in text
    assert "whatever" not in text


def test_without_its_database_a_server_is_alive_and_not_ready(api, http, engine, monkeypatch):
    def away(*_):
        raise UnavailableError("db.internal does not answer.", "Try again.")

    assert http.get("/readyz").is_success
    monkeypatch.setattr(engine, "ping", away)
    monkeypatch.setattr(engine, "authenticate", away)
    assert (http.get("/healthz").status_code, http.get("/readyz").status_code) == (200, 503)
    assert "db.internal" not in http.get("/readyz").text
    assert api.request("GET", "/tasks").headers["retry-after"] == "1"


def test_writes_that_wait_do_not_hold_up_reads(api, todo, serve, monkeypatch):
    started, operate, writers = threading.Semaphore(0), Call.operate, READ_THREADS + write_threads.THREADS
    monkeypatch.setattr(Call, "operate", lambda self, route: started.release() or operate(self, route))
    serve()
    with ThreadPoolExecutor(writers) as pool:
        with todo.transaction():
            todo.task.create(title="Holds the lock")
            writes = [pool.submit(api.call, "task_create", {"title": "Waits"}) for _ in range(writers)]
            assert all(started.acquire(timeout=20) for _ in range(write_threads.WRITERS_AT_THE_LOCK))
            assert api.call("task_list")["total"] == 0
        assert len({each.result()["id"] for each in writes}) == writers


@no_store_matters
def test_lifespans_run_around_the_server_and_logging_is_left_alone(engine):
    steps, handlers = [], logging.getLogger().handlers[:]

    @asynccontextmanager
    async def lifespan():
        steps.append("up")
        yield
        steps.append("down")

    with serving(create_app(engine, lifespans=[lifespan])) as url:
        steps.append(httpx2.get(f"{url}/healthz", trust_env=False).status_code)
    assert (steps, logging.getLogger().handlers) == (["up", 200, "down"], handlers)


def test_settings_come_from_the_environment(monkeypatch):
    assert ServerSettings.from_environment() == ServerSettings()
    for name, value in {
        "ALLOWED_HOSTS": "a.test, b.test",
        "RATE_LIMIT": "5",
        "METRICS_TOKEN": "sesame",
    }.items():
        monkeypatch.setenv(f"TODO_ENGINE_{name}", value)
    settings = ServerSettings.from_environment()
    assert settings == ServerSettings(
        allowed_hosts=("a.test", "b.test"), rate_limit_per_minute=5, metrics_token="sesame"
    )
    assert "sesame" not in repr(settings)
    monkeypatch.setenv("TODO_ENGINE_RATE_LIMIT", "many")
    with pytest.raises(InvalidError, match="TODO_ENGINE_RATE_LIMIT"):
        ServerSettings.from_environment()
