import logging
import re
from pathlib import Path

import httpx2
import pytest
from litestar import Litestar, get
from litestar.params import FromPath

from tests.rest.serving import serving
from todo_engine_rest import TodoEnginePlugin

DOCS = Path(__file__).parents[2] / "docs" / "rest.md"


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_the_apps_own_routes_errors_and_openapi_stay_as_they_were(engine, key, switch):
    def answers(*plugins):
        @get(["/api/v1/orders/{number:int}", "/api/v1/tasks-done/{number:int}"])
        async def divide(number: FromPath[int]) -> float:
            return 1 / number

        switch.app = Litestar([divide], plugins=plugins, logging_config=None)
        paths = ["/api/v1/orders/2", "/api/v1/orders/0", "/api/v1/tasks-done/2", "/api/v1/other", "/healthz"]
        responses = [
            switch.http.get(path, headers={"Host": "shop.example.com"})
            for path in (*paths, "/schema/openapi.json")
        ]
        return [(each.status_code, each.text, sorted(each.headers)) for each in responses]

    assert answers() == answers(TodoEnginePlugin(engine), TodoEnginePlugin(engine, prefix="/todo/"))
    headers = {"Authorization": f"Bearer {key.key}"}
    for number, prefix in enumerate(("/api/v1", "/todo"), 1):
        created = switch.http.post(f"{prefix}/projects/WEB/tasks", json={"title": "One"}, headers=headers)
        assert created.headers["location"] == f"{prefix}/tasks/WEB-{number}"
        assert switch.http.get(f"{prefix}/tasks").json()["code"] == "unauthorized"
        assert f"{prefix}/tasks" in switch.http.get(f"{prefix}/openapi.json").json()["paths"]


def test_the_example_in_the_docs_runs(shared_url, acme, monkeypatch):
    monkeypatch.setenv("TODO_ENGINE_DATABASE_URL", shared_url)
    # Litestar's default logging would replace the test run's.
    monkeypatch.setattr("litestar.logging.LoggingConfig.configure", lambda _: logging.getLogger)
    example = {"__name__": __name__}
    exec(re.search(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)[1], example)
    headers = {"Authorization": f"Bearer {acme.connect().api_key.create().key}", "Host": "shop.example.com"}
    with (
        serving(example["app"]) as url,
        httpx2.Client(base_url=url, headers=headers, trust_env=False) as http,
    ):
        assert http.get("/hello").text == "Hello"
        assert http.get("/api/v1/projects/WEB").json()["name"] == "Web shop"
