"""A database that goes away, on a cluster of the test's own."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.server.clients import API, Http, Mcp
from tests.server.processes import Server, eventually
from tests.support import postgres
from tests.support.acme import Acme, open_engine

WRITERS = 4
MOST_WRITES = 3000


def test_the_server_waits_for_its_database_and_loses_no_write_when_it_restarts(cluster):
    with open_engine(cluster.url) as engine:
        key = Acme.create(engine, "acme").connect().api_key.create().key
    cluster.stop()
    with Server(cluster.url) as server:
        http = Http([server], key)
        assert [http.send("GET", path).status for path in ("/healthz", "/readyz")] == [200, 503]
        cluster.start()
        eventually(lambda: http.send("GET", "/readyz").status == 200)
        agent = Mcp(http, "cursor", "WEB", stateless=False)
        answers, done = [], threading.Event()

        def write(writer):
            for number in itertools.takewhile(lambda _: not done.wait(0.01), range(MOST_WRITES)):
                answers.append(
                    http.send("POST", f"{API}/projects/WEB/tasks", {"title": f"{writer}.{number}"})
                )

        def wait_for(status):
            start = len(answers)
            eventually(lambda: sum(each.status == status for each in answers[start:]) >= 20)

        with http.events("GET", f"{API}/events") as events, ThreadPoolExecutor(WRITERS) as pool:
            writers = [pool.submit(write, each) for each in range(WRITERS)]
            try:
                wait_for(201)
                cluster.stop()
                wait_for(503)
                assert http.send("GET", "/readyz").status == 503
                cluster.start()
                wait_for(201)
            finally:
                done.set()
            for each in writers:
                each.result()
            last = agent.call("task_create", {"title": "Last"})["id"]
            streamed = [each["id"] for each in itertools.takewhile(lambda each: each["id"] != last, events)]
        assert postgres.make_url(cluster.url).password not in server.log

    assert {each.status for each in answers} == {201, 503}
    assert {each.json["code"] for each in answers if each.status == 503} == {"unavailable"}
    acknowledged = {each.json["id"]: each.json["title"] for each in answers if each.status == 201}
    assert len(acknowledged) == sum(each.status == 201 for each in answers)
    with open_engine(cluster.url) as engine:
        todo = Acme(engine, "acme").connect()
        assert {id: todo.task.get(id=id).title for id in acknowledged} == acknowledged
        assert streamed == [f"WEB-{number}" for number in range(1, int(last.removeprefix("WEB-")))]
