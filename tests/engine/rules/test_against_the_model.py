"""Random operations, on the engine and on the naive model, which must agree after each one.

For a longer search: pytest tests/engine/rules/test_against_the_model.py --hypothesis-profile explore
"""

from datetime import timedelta

import pytest
from hypothesis import Phase, event, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from tests.engine.rules.model import PRIORITIES, Caller, Model, RefusedError
from tests.engine.rules.stored import Stored
from tests.support.acme import Acme
from tests.support.consistency import assert_consistent
from todo_engine import ConflictError, EngineContainer, InvalidError, NotFoundError

PROJECTS = ("WEB", "API")
STATUSES = ("backlog", "todo", "in_progress", "in_review", "done", "cancelled")
CALLERS = (
    Caller("alice"),
    Caller("bob"),
    Caller("cursor", "alice"),
    Caller("cursor", "alice", window=1),
    Caller("cursor", "bob"),
)
OPERATIONS = {
    "create": "work_item_create",
    "update": "work_item_update",
    "move": "work_item_move",
    "delete": "work_item_delete",
    "restore": "work_item_restore",
    "claim": "task_claim",
    "release": "task_release",
    "complete": "task_complete",
    "next": "task_next",
    "comment": "comment_add",
    "link": "link_add",
    "unlink": "link_remove",
    "set_project_status": "project_update",
}
ITEM_ARGUMENTS = ("id", "target", "parent")
# Few items, so that links and parents keep meeting.
MOST_ITEMS = 12
EXAMPLES = {"sqlite": 25, "postgres": 8}
STEPS = 50

# Hypothesis favours its simplest values, which here would be the same item twice and no optional field.
# So it draws a seed, and each step rolls its own dice.
dice = st.randoms(use_true_random=True)


class WorkGraph(RuleBasedStateMachine):
    def __init__(self, container, clock):
        super().__init__()
        self.acme = acme = Acme.create(container.engine())
        # It never claims, so that looking renews nothing.
        self.observer = acme.connect(scope=None)
        self.observer.project.create(key="API", name="API")
        self.sessions = {
            caller: acme.connect(caller.actor, scope=None, acting_for=caller.acting_for) for caller in CALLERS
        }
        self.clock, self.model = clock, Model(clock, PROJECTS)
        self.stored = Stored(container.store(), acme.slug)
        self.cursor, self.replayed = 0, {}
        self.read_journal()

    def run(self, roll, verb, caller=None, **arguments):
        """Makes one call on both sides. Gives the engine's result, or None if both refused."""
        caller = caller or roll.choice(CALLERS)
        spelt = self.spelt(roll, verb, arguments)
        note(f"{caller}: {verb} {spelt}")
        try:
            with self.model.call(caller):
                getattr(self.model, verb)(caller, **arguments)
        except RefusedError as refusal:
            event(f"refused {verb}: {refusal}")
            self.read_journal()
            with pytest.raises((ConflictError, InvalidError, NotFoundError)):
                self.sessions[caller].call(OPERATIONS[verb], spelt)
            assert self.read_journal() == []
            return None
        event(f"accepted {verb}")
        return self.sessions[caller].call(OPERATIONS[verb], spelt)

    def spelt(self, roll, verb, arguments):
        """The arguments for the engine, with each item under any id that it has ever had."""

        def any_id(n):
            return "none" if n is None else roll.choice(self.model.nodes[n].ids)

        spelt = arguments | {name: any_id(arguments[name]) for name in ITEM_ARGUMENTS if name in arguments}
        if "depends_on" in spelt:
            spelt["depends_on"] = list(map(any_id, spelt["depends_on"]))
        if verb == "set_project_status":
            spelt["id"] = spelt.pop("project")
        if verb == "create":
            spelt["title"] = "An item"
            if arguments.get("parent") is not None:
                del spelt["project"]
        return spelt

    def pick(self, roll, suits=lambda node: True):
        """Mostly a live item that suits the call, and now and then any."""
        suitable = [node for node in self.model.live() if suits(node)]
        return roll.choice(suitable if suitable and roll.random() < 0.93 else self.model.nodes).n

    def some_fields(self, roll, **odds):
        today = self.clock.now.date()
        days = [None, *(today + timedelta(days=n) for n in range(3))]
        values = {
            "status": lambda: roll.choice([*STATUSES, "todo", "done"]),
            "priority": lambda: roll.choice(PRIORITIES),
            "parent": lambda: self.pick(roll) if roll.random() < 0.85 else None,
            "depends_on": lambda: [self.pick(roll) for _ in range(roll.randrange(3))],
            "level": lambda: roll.choice(["work", "task"]),
            "assignee": lambda: roll.choice([None, "alice", "bob", "cursor"]),
            "due_date": lambda: roll.choice(days),
            "defer_until": lambda: roll.choice(days),
            "acceptance_criteria": lambda: ["Tested"],
            "check_criteria": lambda: ["all"],
            "criteria_met": lambda: ["all"],
        }
        chosen = [name for name, chance in odds.items() if roll.random() < chance]
        return {name: values[name]() if name in values else True for name in chosen}

    def create(self, roll):
        odds = {"parent": 0.6, "depends_on": 0.5} if self.model.nodes else {}
        fields = self.some_fields(
            roll, **odds, status=0.25, priority=0.7, level=0.1, acceptance_criteria=0.2, force=0.3
        )
        fields |= self.some_fields(roll, assignee=0.1, due_date=0.15, defer_until=0.05)
        project = "WEB" if roll.random() < 0.85 else "API"
        self.run(
            roll, "create", project=project, type=roll.choice(["epic", "story", "task", "bug"]), **fields
        )

    @initialize(roll=dice)
    def plant(self, roll):
        while len(self.model.nodes) < 7:
            self.create(roll)

    @rule(roll=dice)
    def create_or_restore(self, roll):
        deleted = [node.n for node in self.model.nodes if not node.live]
        if len(self.model.nodes) < MOST_ITEMS and not (deleted and roll.random() < 0.7):
            self.create(roll)
        else:
            self.run(roll, "restore", id=roll.choice(deleted or [0]))

    @rule(roll=dice)
    def delete_or_restore(self, roll):
        tops = [node.n for node in self.model.nodes if node.deleted_with == node.n]
        if roll.random() < 0.35 * len(tops):
            self.run(roll, "restore", id=roll.choice(tops))
        else:
            self.run(roll, "delete", id=self.pick(roll))

    @rule(roll=dice)
    def set_status(self, roll):
        fields = self.some_fields(roll, status=1, force=0.5, take_over=0.2, check_criteria=0.2)
        self.run(roll, "update", id=self.pick(roll), **fields)

    @rule(roll=dice)
    def finish_a_family(self, roll):
        parent = self.pick(roll, lambda node: node.level == "work" and self.model.open_children(node))
        for child in self.model.open_children(self.model.nodes[parent]):
            self.run(
                roll, "update", id=child.n, status=roll.choice(["done", "done", "cancelled"]), force=True
            )

    @rule(roll=dice)
    def delete_and_restore_a_family(self, roll):
        parent = self.pick(roll, self.model.children)
        self.run(roll, "delete", id=parent)
        self.stored.check_against(self.model)
        self.link(roll)
        self.run(roll, "restore", id=parent)

    @rule(roll=dice)
    def set_priority(self, roll):
        self.run(roll, "update", id=self.pick(roll, self.model.blocked), **self.some_fields(roll, priority=1))

    @rule(roll=dice)
    def update_several_fields(self, roll):
        fields = self.some_fields(roll, status=0.4, priority=0.4, parent=0.4, depends_on=0.4, level=0.25)
        fields |= self.some_fields(
            roll, assignee=0.2, due_date=0.2, defer_until=0.2, force=0.5, take_over=0.2
        )
        self.run(roll, "update", id=self.pick(roll), **fields)

    @rule(roll=dice)
    def link(self, roll):
        kind = "blocks" if roll.random() < 0.9 else roll.choice(["relates", "duplicates"])
        source = self.pick(roll)
        self.run(roll, "link", id=source, target=self.pick(roll, lambda node: node.n != source), type=kind)

    @rule(roll=dice)
    def unlink_or_link(self, roll):
        if roll.random() < len(self.model.links) / 10:
            source, kind, target = roll.choice(sorted(self.model.links))
            source, target = (source, target) if roll.random() < 0.85 else (target, source)
            self.run(roll, "unlink", id=source, target=target, type=kind)
        else:
            self.link(roll)

    @rule(roll=dice)
    def move(self, roll):
        place = {"parent": self.pick(roll)} if roll.random() < 0.65 else {"project": roll.choice(PROJECTS)}
        self.run(roll, "move", id=self.pick(roll), **place)

    @rule(roll=dice)
    def move_a_family_into_or_out_of_a_blocked_one(self, roll):
        family = self.pick(roll, self.model.children)
        was_under = self.model.nodes[family].parent
        parent = self.pick(roll, lambda node: node.level == "work" and self.model.blocked(node))
        self.run(roll, "move", id=family, parent=parent)
        if roll.random() < 0.5:
            self.stored.check_against(self.model)
            self.run(roll, "update", id=family, parent=was_under)

    @rule(roll=dice)
    def claim(self, roll):
        if roll.random() < 0.5:
            task = self.pick(roll, lambda node: node.level == "task" and node.open)
            self.run(roll, "claim", id=task, **self.some_fields(roll, force=0.4, take_over=0.3))
        else:
            caller = roll.choice(CALLERS)
            expected = self.model.next_for(caller)
            task = self.run(roll, "next", caller, claim=roll.random() < 0.8).task
            assert (task and task.id) == (expected and expected.id)

    @rule(roll=dice)
    def move_a_task_on(self, roll):
        held = self.pick(roll, lambda node: node.holder)
        if self.model.nodes[held].holder and roll.random() < 0.2:
            self.run(roll, "comment", id=held, body="A note")
        elif self.model.nodes[held].holder and roll.random() < 0.3:
            self.run(roll, "release", id=held, **self.some_fields(roll, take_over=0.2))
        else:
            self.complete(roll)

    def complete(self, roll):
        model = self.model
        task = self.pick(roll, lambda node: node.level == "task" and node.open)
        flags = self.some_fields(roll, force=0.4, take_over=0.2, in_review=0.2, criteria_met=0.5)
        blocked = [node.n for node in model.live() if model.blocked(node)]
        if result := self.run(roll, "complete", id=task, **flags):
            freed = [model.nodes[n] for n in blocked if not model.blocked(model.nodes[n])]
            assert sorted(row.id for row in result.unblocked) == sorted(n.id for n in freed if n.open)

    @rule(roll=dice)
    def let_time_pass_or_pause_a_project(self, roll):
        if roll.random() < 0.8:
            # Never less than a minute, within which a session's renewals are throttled.
            self.clock.advance(minutes=roll.choice([20, 40, 60, 24 * 60]))
            note(f"It is {self.clock.now}")
        else:
            status = roll.choice(["active", "active", "on_hold", "archived"])
            self.run(roll, "set_project_status", CALLERS[0], project=roll.choice(PROJECTS), status=status)

    @invariant()
    def the_engine_shows_what_the_model_holds(self):
        model, page = self.model, self.observer.work_item.list(full=True, sort="created")
        assert page.total == len(model.live())
        assert [as_shown(item) for item in page.items] == [as_modelled(model, node) for node in model.live()]
        ready = self.observer.task.list(ready=True, sort="created")
        assert [row.id for row in ready.items] == [node.id for node in model.nodes if model.ready(node)]
        task, expected = self.observer.task.next().task, model.next_for(Caller("alice"))
        assert (task and task.id) == (expected and expected.id)

    @invariant()
    def the_derived_state_is_what_recomputing_gives(self):
        self.stored.check_against(self.model)

    @invariant()
    def replaying_the_journal_gives_each_status(self):
        self.read_journal()
        assert self.replayed == {node.id: (node.status, node.live) for node in self.model.nodes}

    def read_journal(self):
        changes = []
        while True:
            page = self.observer.change.list(since=self.cursor + len(changes), limit=100)
            changes += page.items
            if page.next_cursor is None:
                break
        for change in changes:
            self.cursor += 1
            assert change.cursor == self.cursor
            if change.entity == "work_item":
                self.replay(change)
        return changes

    def replay(self, change):
        if change.action == "created":
            assert change.id not in self.replayed
            self.replayed[change.id] = (None, True)
        status, live = self.replayed.pop(change.old.get("id", change.id))
        assert change.old.get("status", status) == status
        live = {"deleted": False, "restored": True}.get(change.action, live)
        self.replayed[change.id] = (change.new.get("status", status), live)
        if change.action == "rolled_up":
            event(f"rolled up from {status} to {change.new['status']}")

    def teardown(self):
        assert_consistent(self.acme.engine, self.acme.slug)
        for node in self.model.live():
            for name in node.ids:
                assert self.observer.work_item.list(id=name).items[0].id == node.id
            item = self.observer.work_item.get(id=node.id)
            assert item.ready == self.model.ready(node)
            assert {each.id for each in item.blocked_by} == {each.id for each in self.model.blockers(node)}
        for status in STATUSES:
            expected = [
                n for n in self.model.live() if (n.project, n.level, n.status) == ("WEB", "task", status)
            ]
            assert self.observer.task.list(project="WEB", status=status, limit=1).total == len(expected)


COPIED = ("id", "project", "level", "status", "priority", "assignee", "order", "due_date", "defer_until")


def as_shown(item):
    claim = item.claim
    return {name: getattr(item, name) for name in COPIED} | {
        "parent": item.parent,
        "blocked": item.blocked,
        "depends_on": set(item.depends_on),
        "criteria": [each.checked for each in item.acceptance_criteria],
        "claim": claim and (claim.holder, claim.acting_for, claim.expires_at, claim.lapsed),
    }


def as_modelled(model, node):
    return {name: getattr(node, name) for name in COPIED} | {
        "parent": None if node.parent is None else model.nodes[node.parent].id,
        "blocked": model.blocked(node),
        "depends_on": {each.id for each in model.prerequisites(node)},
        "criteria": node.criteria,
        "claim": node.holder and (*node.holder.identity, node.lease_until, model.lapsed(node)),
    }


def test_the_engine_agrees_with_a_naive_model_of_the_rules(store_kind, shared_url, clock):
    container = EngineContainer(config={"database_url": shared_url})
    container.clock.override(clock)
    chosen = settings(stateful_step_count=STEPS)
    if chosen.derandomize:
        # Shrinking a failure takes many minutes, so it is left to the longer search.
        chosen = settings(chosen, max_examples=EXAMPLES[store_kind], phases=[Phase.generate])
    with container.engine():
        run_state_machine_as_test(lambda: WorkGraph(container, clock), settings=chosen)
