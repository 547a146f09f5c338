"""A made-up project in a temporary store, for looking around."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from todo_engine import Person, Source, SourceItem, Status, TodoEngine
from todo_engine_cli.gateway import open_engine
from todo_engine_cli.installation import DATABASE_URL

ADMIN, COLLEAGUES, AGENTS = "ada", ("grace", "linus"), ("cursor", "claude-code")
# A mark before a task gives its status. Within an epic, a task with > waits on the one before it.
MARKS: dict[str, Status] = {"x": "done", "r": "in_review", "-": "todo", ">": "todo", "?": "backlog"}
EPICS = {
    "Catalogue": "x Model products and variants|x Import the supplier's feed|x Resize product photos"
    "|x Index products for search|r Filter by size and colour|- Fix the stale stock count"
    "|? Suggest related items",
    "Checkout": "x Keep the basket across devices|x Validate postal addresses|x Calculate VAT by country"
    "|- Take card payments|> Handle 3-D Secure challenges|> Email the receipt|> Refund from the order page",
    "Accounts": "x Sign up by email|x Reset a forgotten password|r Show the order history"
    "|- Fix the redirect loop after sign-out|- Export a customer's data|> Delete an account|? Add passkeys",
    "Operations": "x Deploy on every merge|x Back the database up nightly|- Alert on failed payments"
    "|- Load-test the checkout|> Write the launch runbook|? Serve images from a CDN",
}


@contextmanager
def demo_store() -> Iterator[None]:
    """Makes it the database of this process and its workers."""
    with TemporaryDirectory(prefix="todo-engine-demo-") as folder:
        os.environ[DATABASE_URL] = f"sqlite:///{Path(folder, 'demo.db')}"
        os.environ.update(TODO_ENGINE_SCOPE="demo", TODO_ENGINE_ACTOR=ADMIN)
        with open_engine() as engine:
            _fill(engine)
        yield


def _fill(engine: TodoEngine) -> None:
    now = datetime.now(UTC)
    engine.connect().enterprise.create(slug="demo", name="Demo", admin=ADMIN)
    engine.connect().project.create(key="SHOP", name="Web shop")
    todo = engine.connect(scope="demo/SHOP")
    for name in COLLEAGUES:
        todo.member.create(name=name)
    todo.milestone.create(name="Launch", due_date=(now + timedelta(days=14)).date())
    todo.sprint.create(name="Sprint 4", end_date=(now + timedelta(days=9)).date())
    todo.transfer.load(source=Source(format="demo", items=list(_items(now))))
    todo.sprint.start(id="Sprint 4")
    for name in AGENTS:
        todo.member.approve(name=name)
        agent = engine.connect(scope="demo/SHOP", actor=name, acting_for=ADMIN)
        if task := agent.task.next(claim=True).task:
            agent.comment.add(id=task.id, body=f"Starting with a failing test. @{ADMIN}, will you review it?")


def _items(now: datetime) -> Iterator[SourceItem]:
    born, ages = now - timedelta(days=30), count(24, -2)
    people, priorities = (
        cycle((ADMIN, None, *COLLEAGUES)),
        cycle(("high", "medium", "medium", "low", "medium")),
    )
    for epic, tasks in EPICS.items():
        yield SourceItem(id=epic, fields={"title": epic, "type": "epic"}, created_at=born)
        before = epic
        for size, task in enumerate(tasks.split("|")):
            status, title, person = MARKS[task[0]], task[2:], next(people)
            fields = {"title": title, "status": status, "priority": next(priorities), "points": size % 3 + 1}
            fields |= {"type": "bug" if title.startswith("Fix") else "task", "labels": [epic.lower()]}
            if status != "backlog":
                fields |= {"milestone": "Launch"} | ({} if status == "done" else {"sprint": "Sprint 4"})
            finished = now - timedelta(days=next(ages)) if status == "done" else None
            yield SourceItem(
                id=title,
                fields=fields,
                parent=epic,
                depends_on=(before,) if task[0] == ">" else (),
                assignee=Person(person) if person else None,
                created_at=born,
                started_at=finished and finished - timedelta(days=size + 1),
                finished_at=finished,
            )
            before = title
