"""The rules of the work graph, written naively: nothing derived is kept, and every answer is recomputed."""

import copy
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

PRIORITIES = ("critical", "high", "medium", "low")
FINISHED = ("done", "cancelled")
STARTED = ("in_progress", "in_review", "done")
LEASE = timedelta(hours=1)


class RefusedError(Exception):
    pass


def refuse_if(condition, reason):
    if condition:
        raise RefusedError(reason)


def most_urgent(priorities):
    return min(["low", *priorities], key=PRIORITIES.index)


class Caller(NamedTuple):
    """A session. Two sessions of one identity differ in `window`."""

    actor: str
    acting_for: str | None = None
    window: int = 0

    @property
    def identity(self):
        return self.actor, self.acting_for


@dataclass
class Node:
    """An item. Others name it by `n`, its place in the order of creation."""

    n: int
    project: str
    # Every id that it has had; the last is the current one.
    ids: list[str]
    order: float
    type: str
    level: str
    status: str = "todo"
    priority: str = "medium"
    parent: int | None = None
    assignee: str | None = None
    due_date: date | None = None
    defer_until: date | None = None
    criteria: list[bool] = field(default_factory=list)
    holder: Caller | None = None
    lease_until: datetime | None = None
    deleted_with: int | None = None

    @property
    def id(self):
        return self.ids[-1]

    @property
    def live(self):
        return self.deleted_with is None

    @property
    def open(self):
        return self.live and self.status not in FINISHED


class Facts:
    """What follows from the items and links as they stand."""

    def __init__(self, clock, projects):
        self.clock = clock
        self.nodes = []
        # Each is (source, type, target).
        self.links = set()
        self.project_status = dict.fromkeys(projects, "active")
        self.last_number = dict.fromkeys(projects, 0)

    def live(self):
        return [node for node in self.nodes if node.live]

    def lineage(self, node):
        """The item, and then its ancestors."""
        return [node] if node.parent is None else [node, *self.lineage(self.nodes[node.parent])]

    def children(self, node):
        return [each for each in self.live() if each.parent == node.n]

    def subtree(self, node):
        """Deleted ones too."""
        return [each for each in self.nodes if any(above is node for above in self.lineage(each))]

    def prerequisites(self, node):
        return [each for each in self.live() if (each.n, "blocks", node.n) in self.links]

    def waiters(self, node):
        return [each for each in self.nodes if each.open and (node.n, "blocks", each.n) in self.links]

    def blockers(self, node):
        return [each for above in self.lineage(node) for each in self.prerequisites(above) if each.open]

    def blocked(self, node):
        return bool(self.blockers(node))

    def open_children(self, node):
        return [child for child in self.children(node) if child.open]

    def lapsed(self, node):
        return node.lease_until is not None and node.lease_until <= self.clock.now

    def ready(self, node):
        return (
            node.live
            and node.level == "task"
            and (node.status == "todo" or self.lapsed(node))
            and not self.blocked(node)
            and not self.open_children(node)
            and self.project_status[node.project] == "active"
            and not any(
                each.status in ("backlog", "cancelled")
                or (each.defer_until or date.min) > self.clock.now.date()
                for each in self.lineage(node)
            )
        )

    def demand(self, node):
        waiting = [each for waiter in self.waiters(node) for each in self.subtree(waiter)]
        return most_urgent(self.urgency(each) for each in waiting if node.open and each.open)

    def pull(self, node):
        return most_urgent(map(self.demand, self.lineage(node)))

    def urgency(self, node):
        return most_urgent([node.priority, self.pull(node)])

    def next_for(self, caller):
        offered = [
            node for node in self.nodes if self.ready(node) and node.assignee in (None, *caller.identity)
        ]
        own = [node for node in offered if node.holder and node.holder.identity == caller.identity]
        return min(own or offered, key=self._place_in_line, default=None)

    def _place_in_line(self, node):
        urgency = PRIORITIES.index(self.urgency(node))
        return urgency, node.due_date or date.max, -len(self.waiters(node)), node.order, node.n

    def has_cycle(self):
        """Finishes whatever waits on nothing, over and over; what is left waits on each other."""
        left = {}
        for node in self.live():
            inherited = [each for above in self.lineage(node) for each in self.prerequisites(above)]
            left[node.n] = {each.n for each in (*inherited, *self.children(node))}
        while free := [n for n, awaited in left.items() if not awaited & left.keys()]:
            del left[free[0]]
        return bool(left)


class Model(Facts):
    """The writes. Each takes the caller, and items by their `n`; a refused one changes nothing."""

    @contextmanager
    def call(self, caller):
        saved = copy.deepcopy((self.nodes, self.links, self.last_number))
        try:
            yield
        except RefusedError:
            self.nodes, self.links, self.last_number = saved
            raise
        finally:
            for node in self.nodes:
                if node.holder == caller and node.lease_until and not self.lapsed(node):
                    node.lease_until = self.clock.now + LEASE

    def create(self, caller, *, project, type, level=None, parent=None, acceptance_criteria=(), **fields):
        project = project if parent is None else self._get(parent).project
        node = Node(
            n=len(self.nodes),
            project=project,
            ids=[self._new_id(project)],
            order=self.last_number[project],
            type=type,
            level=level or ("work" if type in ("epic", "story") else "task"),
            criteria=[False for _ in acceptance_criteria],
        )
        self.nodes.append(node)
        self._change(caller, node, None, {"status": "todo", "parent": parent, **fields})

    def update(self, caller, *, id, **fields):
        node = self._get(id)
        self._change(caller, node, copy.copy(node), fields)

    def claim(self, caller, *, id, **flags):
        refuse_if(self._task(id).status in ("in_review", *FINISHED), "past claiming")
        self.update(caller, id=id, status="in_progress", **flags)

    def release(self, caller, *, id, **flags):
        refuse_if(self._task(id).status != "in_progress", "not claimed")
        self.update(caller, id=id, status="todo", **flags)

    def complete(self, caller, *, id, in_review=False, criteria_met=(), **flags):
        refuse_if(not self._task(id).open, "finished")
        status = "in_review" if in_review else "done"
        self.update(caller, id=id, status=status, check_criteria=criteria_met, **flags)

    def next(self, caller, *, claim):
        if claim and (node := self.next_for(caller)):
            self.update(caller, id=node.n, status="in_progress")
            node.lease_until = self.clock.now + LEASE

    def comment(self, caller, *, id, body):
        self.update(caller, id=id)

    def link(self, caller, *, id, target, type):
        refuse_if(self._get(id) is self._get(target), "linked to itself")
        if type != "relates" or (target, type, id) not in self.links:
            self.links.add((id, type, target))
        self._check_structure()

    def unlink(self, caller, *, id, target, type):
        spellings = {(id, type, target), (target, type, id)} if type == "relates" else {(id, type, target)}
        refuse_if(not spellings & self.links, "no such link")
        self.links -= spellings

    def move(self, caller, *, id, parent=None, project=None):
        node = self._get(id)
        destination = project or self._get(parent).project
        if destination == node.project:
            return self.update(caller, id=id, **({} if parent is None else {"parent": parent}))
        family = self.subtree(node)
        family.sort(key=lambda each: (len(self.lineage(each)), int(each.id.split("-")[1])))
        for each in family:
            each.project = destination
            each.ids.append(self._new_id(destination))
        node.order = int(node.id.split("-")[1])
        return self.update(caller, id=id, parent=parent)

    def delete(self, caller, *, id):
        for each in self.subtree(self._get(id)):
            if each.live:
                each.deleted_with = id

    def restore(self, caller, *, id):
        node = self.nodes[id]
        refuse_if(node.live, "not deleted")
        refuse_if(not all(each.live for each in self.lineage(node)[1:]), "under a deleted item")
        for each in self.nodes:
            if each.deleted_with == id:
                each.deleted_with = None
        self._check_structure()
        self._roll_up(node, None)

    def set_project_status(self, caller, *, project, status):
        self.project_status[project] = status

    def _get(self, n):
        refuse_if(not self.nodes[n].live, "deleted")
        return self.nodes[n]

    def _task(self, n):
        refuse_if(self._get(n).level != "task", "not a task")
        return self.nodes[n]

    def _new_id(self, project):
        self.last_number[project] += 1
        return f"{project}-{self.last_number[project]}"

    def _change(self, caller, node, old, fields):
        """`old` is None for a new item."""
        for name in ("status", "priority", "level", "assignee", "due_date", "defer_until", "parent"):
            if name in fields:
                if name == "parent" and fields[name] is not None:
                    refuse_if(self._get(fields[name]) in self.subtree(node), "under itself")
                setattr(node, name, fields[name])
        if fields.get("check_criteria"):
            node.criteria = [True for _ in node.criteria]
        if "depends_on" in fields:
            self.links -= {(each.n, "blocks", node.n) for each in self.prerequisites(node)}
            self.links |= {(self._get(n).n, "blocks", node.n) for n in fields["depends_on"]}
        self._check_structure()

        before = old and old.status
        held = node.level == "task" and node.status == "in_progress"
        claims = held and ("status" in fields or old.level == "work")
        self._pass_claim(caller, node, claims=claims, held=held, take_over=fields.get("take_over"))
        if "status" in fields and (claims or node.status != before) and not fields.get("force"):
            self._check_progress(node, before)
        if old is None or old.parent != node.parent:
            self._roll_up(node, None)
        elif node.status != before:
            self._roll_up(node, before)

    def _check_structure(self):
        for node in self.live():
            if node.parent is not None:
                parent = self.nodes[node.parent]
                refuse_if(parent.project != node.project, "parent in another project")
                refuse_if((parent.level, node.level) == ("task", "work"), "work under a task")
        refuse_if(self.has_cycle(), "cycle")

    def _pass_claim(self, caller, node, *, claims, held, take_over):
        holder = node.holder
        if holder and not self.lapsed(node) and not take_over and node.status != "cancelled":
            refuse_if(claims, "already claimed")
            own = caller.identity == holder.identity or caller.actor == holder.acting_for
            refuse_if(not held and not own, "someone else's claim")
        if claims:
            node.holder, node.lease_until = caller, self.clock.now + LEASE if caller.acting_for else None
        elif not held:
            node.holder = node.lease_until = None
        elif node.lease_until and caller.identity == holder.identity:
            node.lease_until = self.clock.now + LEASE

    def _check_progress(self, node, before):
        was_under_way = node.status == "in_review" and before in ("in_progress", "done")
        refuse_if(node.status in STARTED and self.blocked(node) and not was_under_way, "blocked")
        refuse_if(node.status == "done" and self.open_children(node), "unfinished children")
        refuse_if(node.status == "done" and not all(node.criteria), "unchecked criteria")

    def _roll_up(self, child, before):
        """`before` is the child's last status, or None if it has just arrived."""
        above = self.lineage(child)[1:]
        parent = next((each for each in above if each.level == "work"), None)
        if parent is None or parent.status == "cancelled":
            return
        was, starts = parent.status, child.status in STARTED and parent.status in ("backlog", "todo")
        statuses = {each.status for each in self.children(parent)}
        if parent is not above[0]:
            if starts and all(each.open for each in above if each.level == "task"):
                parent.status = "in_progress"
        elif child.open and before in (None, *FINISHED) and was in ("done", "in_review"):
            parent.status = "in_progress"
        elif before not in (None, "done") and statuses - {"cancelled"} == {"done"}:
            if was != "done":
                parent.status = "in_review" if self.blocked(parent) or not all(parent.criteria) else "done"
        elif starts:
            parent.status = "in_progress"
        if parent.status != was:
            self._roll_up(parent, was)
