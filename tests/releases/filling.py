"""Fills a store and exports it. It runs on a release's engine, so it keeps to the first one's public API."""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path

import todo_engine
from todo_engine import EngineContainer, as_json

TEXT = "Größe, 漢字 and 😀\r\n\tas it was written "
REPEATED = {"title": "Sent twice", "idempotency_key": "once"}
READS = (
    ("enterprise_get", {}),
    ("member_list", {}),
    ("project_list", {}),
    ("project_spec", {}),
    ("project_report", {}),
    ("work_item_list", {"scope": "acme", "full": True}),
    ("work_item_list", {"deleted": True}),
    ("task_list", {"ready": True}),
    ("task_list", {"labels": "payments", "metadata": {"size": 3}}),
    *(("work_item_get", {"id": f"WEB-{number}"}) for number in range(1, 7)),
    ("task_next", {}),
    ("sprint_current", {}),
    ("milestone_get", {"id": "Beta"}),
    ("release_get", {"id": "1.0.0"}),
    ("document_get", {"id": "Style"}),
    ("scope_search", {"query": "漢字"}),
    ("change_list", {"scope": "acme", "limit": 100, "full": True}),
)


def open_engine(url):
    """The clock stands still, so that two engines give the same answers."""
    container = EngineContainer(config={"database_url": url})
    container.clock.override(lambda: datetime(2027, 3, 1, 9, tzinfo=UTC))
    return container.engine()


def admin_of(engine):
    return engine.connect(scope="acme/WEB", actor="alice")


def apply_plan(todo):
    tasks = [
        {"ref": "form", "title": "Build the form", "release": "Spring", "sprint": "One", "points": 2},
        {"ref": "charge", "title": "Charge the card", "depends_on": ["form"], "milestone": "Beta"},
        {"ref": "mail", "title": "Mail the receipt", "depends_on": ["charge"], "priority": "critical"},
    ]
    return todo.plan.apply(name="checkout", items=[{"title": "Checkout", "type": "story", "children": tasks}])


def fill(engine):
    """Gives the secrets that a client would have kept."""
    engine.connect().enterprise.create(slug="acme", admin="alice")
    engine.connect(scope="acme", actor="alice").project.create(key="WEB", description=TEXT)
    todo = admin_of(engine)
    todo.project.create(key="API")
    todo.project.update(stages=[{"name": "QA", "status": "in_review"}])
    todo.member.create(name="bob", role="viewer", projects=["WEB"], aliases=["robert"])
    todo.member.create(name="Core", kind="team", members=["bob"])
    todo.member.approve(name="cursor")
    todo.sprint.start(id=todo.sprint.create(name="One", start_date="2027-03-01", end_date="2027-03-12").id)
    todo.milestone.create(name="Beta", due_date="2027-04-01")
    todo.release.create(name="Spring", version="1.0.0")
    todo.document.create(title="Style", kind="standard", body=TEXT)
    ids = apply_plan(todo).ids
    todo.task.complete(id=ids["form"], note=TEXT, commit="4f2a9c1")
    todo.task.update(
        id=ids["mail"],
        description=TEXT,
        labels=["payments"],
        metadata={"size": 3},
        acceptance_criteria=["Tested"],
        documents=["Style"],
        assignee="Core",
        due_date="2027-03-20",
        estimate_hours=1.5,
    )
    repeated, moved, deleted = (
        todo.task.create(**fields).id
        for fields in (REPEATED, {"title": "Moved", "stage": "QA"}, {"title": "Deleted"})
    )
    todo.link.add(id=repeated, target=moved, type="relates")
    todo.work_item.move(id=moved, project="API")
    todo.task.delete(id=deleted, correlation_id="deleting")
    api_key = todo.api_key.create().key
    agent = engine.handshake("cursor", scope="acme/WEB", api_key=api_key)
    agent.task.claim(id=ids["charge"])
    return {"api_key": api_key, "context_key": agent.context_key}


def answers(todo):
    return [as_json(todo.call(name, arguments)) for name, arguments in READS]


if __name__ == "__main__":
    url, export = sys.argv[1:]
    with open_engine(url) as engine, Path(export).open("wb") as file:
        secrets = fill(engine)
        admin_of(engine).transfer.export(write=file.write)
        print(json.dumps({"code": todo_engine.__file__, "answers": answers(admin_of(engine)), **secrets}))
