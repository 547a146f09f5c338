"""Clients that know what each of their writes should leave in the store."""

import itertools
import json
import uuid

NEW = ("todo", "medium")


class RefusedError(Exception):
    def __init__(self, operation, error):
        super().__init__(f"{operation}: {error['code']}: {error['message']}")
        self.code = error["code"]


def succeeded(operation, result):
    if result.keys() == {"code", "message", "hint"}:
        raise RefusedError(operation, result)
    return result


class Writer:
    """Its items carry its label. A state maps the title of each to its status and priority."""

    def __init__(self):
        self.label = f"w{uuid.uuid4().hex[:10]}"
        self.acknowledged = {}
        # The operation that has had no answer, and the state that it would leave.
        self.pending = None
        self.writes = 0

    def begin(self, operation, changes):
        after = self.acknowledged | changes
        self.pending = operation, {title: state for title, state in after.items() if state}

    def acknowledge(self):
        self.acknowledged, self.pending = self.pending[1], None
        self.writes += 1

    def stored(self, todo):
        rows, cursor = [], {}
        while True:
            page = todo.work_item.list(labels=[self.label], limit=100, **cursor)
            rows += page.items
            if not page.next_cursor:
                break
            cursor = {"cursor": page.next_cursor}
        state = {row.title: (row.status, row.priority) for row in rows}
        assert len(state) == len(rows), "A write was made twice."
        return state

    def check(self, todo):
        """Gives whether the pending write turned out to be there. From then on, it must stay as it is."""
        stored, (operation, whole) = self.stored(todo), self.pending or (None, None)
        wrong = sorted(stored.items() ^ self.acknowledged.items())
        assert not wrong or stored == whole, f"Lost or half done, with {operation} pending: {wrong[:10]}"
        self.acknowledged, self.pending = stored, None
        return bool(wrong)

    def import_file(self, folder, size):
        """A Beads file of chains of ten, whose import is now pending."""
        names = [f"{self.label}-{number}" for number in range(size)]
        fixed = {"status": "open", "priority": 2, "issue_type": "task", "labels": [self.label]}
        with (path := folder / f"{self.label}.jsonl").open("w") as file:
            for number, name in enumerate(names):
                waits = [{"issue_id": name, "depends_on_id": names[number - 1], "type": "blocks"}]
                issue = {"id": name, "title": name, "dependencies": waits if number % 10 else []}
                print(json.dumps(issue | fixed), file=file)
        self.begin("import", dict.fromkeys(names, NEW))
        return path

    def steps(self, call, chance):
        """Makes one write for each step, without end. `call` takes an operation's name and arguments."""

        def write(operation, changes, **arguments):
            self.begin(operation, changes)
            result = succeeded(operation, call(operation, arguments))
            self.acknowledge()
            return result

        for number in itertools.count():
            yield from _chapter(write, [self.label, f"{self.label}.{number}"], chance)


def _chapter(write, labels, chance):
    name = labels[-1]
    single, story = f"{name} single", f"{name} story"
    tasks = [f"{name} step {number}" for number in range(chance.randint(3, 25))]
    children = [
        {"title": title, "labels": labels, "depends_on": tasks[:number][-1:]}
        for number, title in enumerate(tasks)
    ]
    plan = [{"title": story, "type": "story", "labels": labels, "children": children}]

    yield (lone := write("task_create", {single: NEW}, title=single, labels=labels[:1]))
    yield write("task_claim", {single: ("in_progress", "medium")}, id=lone["id"])
    yield (applied := write("plan_apply", dict.fromkeys([story, *tasks], NEW), items=plan))
    if chance.random() < 0.3:
        yield write("change_undo", dict.fromkeys([story, *tasks]), of_correlation=applied["correlation_id"])
        return
    ids = [applied["ids"][title] for title in tasks]
    yield (
        raised := write(
            "work_item_update_many", dict.fromkeys(tasks, ("todo", "high")), ids=ids, priority="high"
        )
    )
    yield write("change_undo", dict.fromkeys(tasks, NEW), of_correlation=raised["correlation_id"])
    started = dict.fromkeys([story, tasks[0]], ("in_progress", "medium"))
    yield write("task_next", started, claim=True, labels=[name])
    yield write("task_complete", {tasks[0]: ("done", "medium")}, id=ids[0], note="Done.")
    yield write("task_update", {single: ("done", "low")}, id=lone["id"], status="done", priority="low")
