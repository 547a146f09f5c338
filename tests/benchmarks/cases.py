"""What is timed. Each case gives the arguments of one call, after doing any untimed set-up."""

import random
import uuid
from functools import cached_property

from tests.benchmarks.backlog import COMMON_WORD, NOUNS, PEOPLE, RARE_WORD, Writer
from todo_engine import RESOURCES

PLAIN = {"sprint": "Sprint", "milestone": "Milestone", "release": "Release", "document": "Requirement"}


class Cases:
    def __init__(self, todo, size):
        self.todo = todo
        self.size = size
        self.cursor = None
        self.random = random.Random()
        self.writer = Writer(seed=1)
        self.writer.random = self.random

    def any_item(self):
        return f"BEN-{self.random.randint(1, self.size)}"

    def existing(self, **filters):
        """A generated item that matches, from anywhere in the backlog."""
        while True:
            ids = [self.any_item() for _ in range(40)]
            if rows := self.todo.work_item.list(id=ids, sort="title", limit=1, **filters).items:
                return rows[0].id

    def any_task(self):
        return self.existing(level="task")

    def new_task(self, **fields):
        return self.todo.task.create(**self.writer.task() | fields).id

    def claimed(self):
        return self.todo.task.claim(id=self.new_task()).id

    def linked(self):
        first = self.new_task()
        return {"id": first, "target": self.new_task(depends_on=[first])}

    def unique(self):
        return f"N{uuid.uuid4().hex[:12]}"

    def last_page(self):
        if self.cursor is None:
            self.cursor = self.todo.task.list(offset=self.todo.task.list().total - 30, limit=1).next_cursor
        return {"cursor": self.cursor}

    def plan(self, size):
        """An epic of stories of tasks, a third of which have a prerequisite."""
        items = [{"ref": "0", "title": self.writer.title(), "type": "epic"}]
        for number in range(1, size):
            story = number - (number - 1) % 5
            item = {"type": "story", "parent": "0"} if number == story else {"parent": str(story)}
            if number > 5 and number % 3 == 0:
                item["depends_on"] = [str(self.random.randint(max(1, story - 20), story - 1))]
            items.append(self.writer.task() | item | {"ref": str(number)})
        return items

    @cached_property
    def large_plan(self):
        key = self.todo.project.create(key=self.unique()).key
        for _ in range(10):
            self.todo.plan.apply(items=self.plan(1_000), project=key)
        return key

    def side_sprint(self):
        if self.todo.sprint.current(project="OPS").sprint:
            self.todo.sprint.close(scope="OPS")
        return self.todo.sprint.create(name=self.unique(), project="OPS").id

    def plain_writes(self, kind):
        def new():
            return {"title" if kind == "document" else "name": self.unique(), "project": "OPS"}

        def made():
            return {"id": self.todo.call(f"{kind}_create", new()).id}

        def renamed():
            return made() | {name: value for name, value in new().items() if name != "project"}

        return {f"{kind}_create": new, f"{kind}_update": renamed, f"{kind}_delete": made}

    def resources(self):
        search = "colaflow://issues.search"
        return {
            **{resource.uri: dict for resource in RESOURCES},
            "work-item://{id}": lambda: {"id": self.any_item()},
            "colaflow://issues.get/{id}": lambda: {"id": self.any_item()},
            "colaflow://projects.get/{id}": lambda: {"id": "BEN"},
            "colaflow://sprints.get/{id}": lambda: {"id": "Sprint%205"},
            f"{search}?status=InProgress&priority=High": dict,
            f"{search}?type=Bug&priority=Critical": dict,
            f"{search}?assignee=ada&status=Todo": dict,
            f"{search}?q={RARE_WORD}": dict,
            f"{search}?q={COMMON_WORD}": dict,
            f"{search}?q={{word}}": lambda: {"word": self.random.choice(NOUNS)},
            f"{search}?q={COMMON_WORD}&type=Bug&priority=Critical": dict,
        }

    def all(self):
        """By label, which starts with the name of the operation, or is a resource's URI."""
        writer = self.writer
        return {
            "work_item_get": lambda: {"id": self.any_item()},
            "task_get": lambda: {"id": self.any_task()},
            "task_next": dict,
            "task_list": dict,
            "task_list status": lambda: {"status": "todo"},
            "task_list ready": lambda: {"ready": True},
            "task_list bugs": lambda: {"type": "bug", "priority": "high"},
            "task_list assignee": lambda: {"assignee": self.random.choice(PEOPLE)},
            "task_list label": lambda: {"labels": "security"},
            "task_list rare word": lambda: {"text": RARE_WORD},
            "task_list common word": lambda: {"text": COMMON_WORD},
            "task_list no match": lambda: {"type": "epic", "assignee": "none"},
            "task_list updated": lambda: {"updated_since": "2d", "sort": "-updated"},
            "task_list none updated": lambda: {"updated_since": "2099-01-01"},
            "task_list none due": lambda: {"due_before": "2000-01-01"},
            "work_item_list": lambda: {"level": "work"},
            "work_item_list children": lambda: {"parent": self.existing(type="story")},
            "task_list sprint": lambda: {"sprint": "current"},
            "task_list two statuses": lambda: {"status": ["in_review", "done"]},
            "task_list blocked": lambda: {"blocked": True},
            "task_list by priority": lambda: {"sort": "priority"},
            "task_list by due date": lambda: {"sort": "due"},
            "task_list newest": lambda: {"sort": "-created"},
            "task_list in an epic": lambda: {"scope": self.existing(type="epic")},
            "task_list last page": self.last_page,
            "scope_search rare word": lambda: {"query": RARE_WORD},
            "scope_search common word": lambda: {"query": COMMON_WORD},
            "scope_search two words": lambda: {"query": " ".join(self.random.sample(NOUNS, 2))},
            "scope_search two less common words": lambda: {
                "query": " ".join(self.random.sample(writer.words[:300], 2))
            },
            "scope_search start of a word": lambda: {"query": self.random.choice(NOUNS)[:3]},
            "scope_search any word": lambda: {"query": self.random.choice(writer.words)},
            "scope_search id": lambda: {"query": self.any_item()},
            "project_report": dict,
            "project_spec": dict,
            "plan_get": dict,
            "plan_schedule epic": lambda: {"id": self.existing(type="epic")},
            "plan_schedule 10,000 open items": lambda: {"project": self.large_plan},
            "plan_forecast": dict,
            "plan_forecast milestone": lambda: {"milestone": "Milestone 9"},
            "sprint_current": dict,
            **{f"{kind}_list": dict for kind in PLAIN},
            **{f"{kind}_get": lambda name=name: {"id": f"{name} 5"} for kind, name in PLAIN.items()},
            **self.resources(),
            "task_create": writer.task,
            "work_item_create": lambda: writer.task() | {"parent": self.existing(type="story")},
            "task_update": lambda: {"id": self.any_task(), "title": writer.title()},
            "task_update start": lambda: {"id": self.new_task(), "status": "in_progress"},
            "work_item_update": lambda: {"id": self.any_item(), "priority": "high", "add_labels": ["new"]},
            "task_next claim": lambda: {"claim": True},
            "task_claim": lambda: {"id": self.new_task()},
            "task_release": lambda: {"id": self.claimed(), "take_over": True},
            "task_complete": lambda: {"id": self.linked()["id"], "note": writer.prose(25)},
            "task_complete and claim next": lambda: {"id": self.new_task(), "claim_next": True},
            "plan_apply 14 items": lambda: {"name": self.unique(), "items": self.plan(14)},
            "plan_apply 1,000 items": lambda: {
                "name": self.unique(),
                "items": self.plan(1_000),
                "project": "OPS",
            },
            "work_item_update_many 50 items": lambda: {
                "ids": [self.any_item() for _ in range(50)],
                "add_labels": [self.unique()],
            },
            "change_undo": lambda: {
                "of_correlation": self.todo.plan.apply(items=self.plan(14)).correlation_id,
                "actor": PEOPLE[0],
            },
            "task_delete": lambda: {"id": self.new_task()},
            "work_item_delete": lambda: {"id": self.new_task()},
            "work_item_restore": lambda: {"id": self.todo.task.delete(id=self.new_task()).id},
            "work_item_move": lambda: {"id": self.new_task(), "parent": self.existing(type="story")},
            "link_add": lambda: {"id": self.any_task(), "target": self.new_task()},
            "link_remove": self.linked,
            "comment_add": lambda: {"id": self.any_item(), "body": writer.prose(25)},
            "comment_list": lambda: {"id": self.existing(status="done")},
            "change_list": lambda: {"since": "24h"},
            "change_list item": lambda: {"id": self.any_item()},
            "scope_get": dict,
            "scope_set": lambda: {"scope_slug": "BEN"},
            "project_get": dict,
            "project_list": dict,
            "project_update": lambda: {"description": writer.prose(100)},
            "member_get": lambda: {"id": PEOPLE[1]},
            "member_list": dict,
            "member_refused": dict,
            "member_inbox": dict,
            "enterprise_get": dict,
            **{label: case for kind in PLAIN for label, case in self.plain_writes(kind).items()},
            "sprint_start": lambda: {"id": self.side_sprint(), "scope": "OPS"},
            "sprint_close": lambda: {"id": self.todo.sprint.start(id=self.side_sprint()).id, "scope": "OPS"},
            "project_create": lambda: {"key": self.unique()},
            "member_create": lambda: {"name": self.unique()},
            "member_update": lambda: {"id": PEOPLE[1], "email": f"{self.unique()}@example.com"},
            "member_ensure": lambda: {"external_id": self.unique()},
            "member_approve": lambda: {"name": self.unique()},
            "member_revoke": lambda: {"name": self.todo.member.create(name=self.unique()).name},
            "api_key_create": lambda: {"member": PEOPLE[1]},
            "api_key_list": dict,
            "api_key_revoke": lambda: {"id": self.todo.api_key.create().id},
            "enterprise_update": lambda: {"name": self.unique()},
            "enterprise_list": dict,
            "enterprise_create": lambda: {"slug": self.unique()},
        }
