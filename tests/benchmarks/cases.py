"""What is timed. Each case gives the arguments of one call, after doing any untimed set-up."""

import random
import uuid

from tests.benchmarks.backlog import COMMON_WORD, PEOPLE, RARE_WORD, Writer


class Cases:
    def __init__(self, todo, size):
        self.todo = todo
        self.size = size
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
            "work_item_list": lambda: {"level": "work"},
            "work_item_list children": lambda: {"parent": self.existing(type="story")},
            "task_create": writer.task,
            "work_item_create": lambda: writer.task() | {"parent": self.existing(type="story")},
            "task_update": lambda: {"id": self.any_task(), "title": writer.title()},
            "task_update start": lambda: {"id": self.new_task(), "status": "in_progress"},
            "work_item_update": lambda: {"id": self.any_item(), "priority": "high", "add_labels": ["new"]},
            "task_next claim": lambda: {"claim": True},
            "task_claim": lambda: {"id": self.new_task()},
            "task_release": lambda: {"id": self.claimed(), "take_over": True},
            "task_complete": lambda: {"id": self.linked()["id"], "note": writer.prose(25)},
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
            "enterprise_get": dict,
            "project://current/spec": dict,
            "project://current/tasks": dict,
            "work-item://{id}": lambda: {"id": self.any_item()},
            "project_create": lambda: {"key": self.unique()},
            "member_create": lambda: {"name": self.unique()},
            "member_update": lambda: {"id": PEOPLE[1], "email": f"{self.unique()}@example.com"},
            "member_ensure": lambda: {"external_id": self.unique()},
            "member_approve": lambda: {"name": self.unique()},
            "member_revoke": lambda: {"name": self.todo.member.create(name=self.unique()).name},
            "enterprise_update": lambda: {"name": self.unique()},
            "enterprise_list": dict,
            "enterprise_create": lambda: {"slug": self.unique()},
        }
