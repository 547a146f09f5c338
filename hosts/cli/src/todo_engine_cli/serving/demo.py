"""A made-up project in a temporary store, for looking around."""

import os
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from todo_engine import EngineContainer, TodoEngine
from todo_engine_cli.installation import DATABASE_URL

ADMIN, COLLEAGUES, AGENTS = "ada", ("grace", "linus"), ("cursor", "claude-code")
FIRST_DAY, BETA_DAY = -35, -9
STEP = timedelta(minutes=7)
MOVES = {"started": "in_progress", "review": "in_review", "done": "done"}
# The keys of a task in demo.toml that say what happens to it, and are not its fields.
DIRECTIONS = {"created", "by", "after", "due", "comments", *MOVES}

Fields = dict[str, Any]


@contextmanager
def demo_store() -> Iterator[None]:
    """Makes it the database of this process and its workers."""
    with TemporaryDirectory(prefix="todo-engine-demo-") as folder:
        os.environ[DATABASE_URL] = f"sqlite:///{Path(folder, 'demo.db')}"
        os.environ.update(TODO_ENGINE_SCOPE="demo", TODO_ENGINE_ACTOR=ADMIN)
        replay = _Replay(tomllib.loads(files(__package__).joinpath("demo.toml").read_text("utf-8")))
        container = EngineContainer()
        container.clock.override(lambda: replay.now)
        with container.engine() as engine:
            replay.run(engine)
        yield


class _Replay:
    """Plays the last weeks out on a clock of its own, so that the charts and the history are real."""

    def __init__(self, script: Fields) -> None:
        self.script, self.present = script, datetime.now(UTC)
        self.now = self.present + timedelta(FIRST_DAY - 1)
        self.ids: dict[str, str] = {}
        # By day: who calls which operation. The arguments wait, as an item has no id before it is made.
        self.calls: dict[int, list[tuple[str, str, Callable[[], Fields]]]] = defaultdict(list)

    def run(self, engine: TodoEngine) -> None:
        engine.connect().enterprise.create(slug="demo", name="Demo", admin=ADMIN)
        scope = f"demo/{engine.connect().project.create(**self.script['project']).key}"
        members = engine.connect(scope=scope).member
        for name in COLLEAGUES:
            members.create(name=name)
        for name in AGENTS:
            members.approve(name=name)
        members.create(name="Platform", kind="team", members=[ADMIN, COLLEAGUES[1]])
        clients = {name: engine.connect(scope=scope, actor=name) for name in (ADMIN, *COLLEAGUES)}
        clients |= {name: engine.connect(scope=scope, actor=name, acting_for=ADMIN) for name in AGENTS}
        self._plan()
        for day, calls in sorted(self.calls.items()):
            for place, (actor, operation, arguments) in enumerate(calls):
                self.now = self.present + timedelta(day) - STEP * (len(calls) - place)
                result = clients[actor].call(operation, arguments())
                if operation == "work_item_create":
                    self.ids[result.title] = result.id

    def _date(self, day: int) -> date:
        return self.present.date() + timedelta(day)

    def _do(self, day: int, operation: str, **fields: Any) -> None:
        self.calls[day].append((ADMIN, operation, lambda: fields))

    def _plan(self) -> None:
        for document in self.script["documents"]:
            self._do(FIRST_DAY, "document_create", **document)
        for kind in ("milestone", "release"):
            for each in self.script[f"{kind}s"]:
                due, status = each.pop("due"), each.pop("status")
                self._do(FIRST_DAY, f"{kind}_create", due_date=self._date(due), **each)
                self._do(min(due, BETA_DAY), f"{kind}_update", id=each["name"], status=status)
        for sprint in self.script["sprints"]:
            self._plan_sprint(**sprint)
        for epic in self.script["epics"]:
            tasks = epic.pop("tasks")
            self._do(FIRST_DAY, "work_item_create", type="epic", **epic)
            for task in tasks:
                self._plan_task(task, epic["title"])

    def _plan_sprint(self, name: str, goal: str, first: int, last: int) -> None:
        dates = {"start_date": self._date(first), "end_date": self._date(last)}
        self._do(FIRST_DAY, "sprint_create", name=name, goal=goal, **dates)
        if first <= 0:
            self._do(first, "sprint_start", id=name)
        if last < 0:
            self._do(last, "sprint_close", id=name)

    def _plan_task(self, task: Fields, epic: str) -> None:
        title = task["title"]
        fields = self._placement(task) | {name: task[name] for name in task.keys() - DIRECTIONS}

        def creation() -> Fields:
            after = [self.ids[each] for each in task.get("after", ())]
            return fields | {"parent": self.ids[epic], "depends_on": after}

        def act(day: int, actor: str, operation: str, **given: Any) -> None:
            self.calls[day].append((actor, operation, lambda: given | {"id": self.ids[title]}))

        self.calls[task.get("created", FIRST_DAY)].append((ADMIN, "work_item_create", creation))
        for move, status in MOVES.items():
            if move in task:
                act(task[move], task["by"], "work_item_update", status=status)
        for day, author, body in task.get("comments", ()):
            act(day, author, "comment_add", body=body)

    def _placement(self, task: Fields) -> Fields:
        """What follows from its days: the sprint that it was started in, its milestone and its release."""
        fields: Fields = {"assignee": task["by"]} if "by" in task else {}
        if "due" in task:
            fields["due_date"] = self._date(task["due"])
        if "started" in task:
            begun = [each for each in self.script["sprints"] if each["first"] <= task["started"]]
            fields["sprint"] = begun[-1]["name"]
        if task.get("status") != "backlog":
            stage = 0 if task.get("done", 0) <= BETA_DAY else 1
            fields |= {kind: self.script[f"{kind}s"][stage]["name"] for kind in ("milestone", "release")}
        return fields
