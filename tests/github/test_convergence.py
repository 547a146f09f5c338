"""Edits on both sides, among syncs that crash, meet 5xx and rate limits, and are overtaken by more edits."""

from contextlib import suppress
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.github.sides import MARK, assert_at_rest, comments, items, notes, visible
from tests.github.stand_in import Fault
from tests.support.acme import Acme
from tests.support.consistency import assert_consistent
from todo_engine import ConflictError
from todo_engine_github import sync

STATES = {"todo": ("open", None), "done": ("closed", "completed"), "cancelled": ("closed", "not_planned")}
KINDS = ["title", "title", "description", "comment", "comment", "label", "unlabel", "status", "assignee"]
KINDS += ["milestone", "block", "parent", "create"]
FAULTS = ["crash", "crash", "crash after", "crash after", "5xx", "5xx after", "primary", "secondary", "edit"]

edits = st.tuples(
    st.sampled_from(["here", "there"]), st.sampled_from(KINDS), st.integers(0, 3), st.integers(0, 2)
)
# Each fault meets the nth request, or the nth write.
faults = st.dictionaries(st.tuples(st.booleans(), st.integers(0, 7)), st.sampled_from(FAULTS), max_size=4)
rounds = st.lists(
    st.tuples(
        st.lists(edits, min_size=2, max_size=6),
        st.sampled_from([True, True, False]),
        faults,
        st.sampled_from([0, 1, 90]),
    ),
    min_size=1,
    max_size=4,
)


class Killed(BaseException):
    pass


class World:
    """Issue 1 is the only parent, and a link goes from a lower number to a higher: no edit makes a cycle."""

    def __init__(self, github, todo):
        self.github, self.repo, self.todo, self.serial = github, github.repo, todo, count()
        # By side, item and field, the last text that was written. A side may overwrite its own.
        self.texts, self.comments, self.labels, self.created = {}, [], set(), 4
        for number in range(1, 5):
            self.repo.open(f"Issue {number}")
        self.repo.milestones += ["m0", "m1"]
        github.sync(todo)
        todo.task.create(title="PRIVATE")
        for name in self.repo.milestones:
            todo.milestone.create(name=name)

    def edit(self, side, kind, index, choice):
        number, text = index + 1, f"text-{next(self.serial)}."
        item, issue = self.todo.work_item.get(id=f"WEB-{number}"), self.repo.issues[number]
        label = next(iter(item.labels if side == "here" else issue.labels), None)
        if kind in ("title", "description"):
            seen = getattr(item, kind) if side == "here" else (issue.title if kind == "title" else issue.body)
            self.texts = {key: each for key, each in self.texts.items() if each != seen}
            self.texts[side, number, kind] = text
        elif kind == "comment":
            self.comments.append((number, text))
        elif kind == "label":
            self.labels.add((number, text))
        elif kind == "unlabel":
            self.labels.discard((number, label))
        elif kind == "create":
            self.created += 1
        values = {
            "label": text,
            "unlabel": label,
            "status": [*STATES][choice],
            "assignee": [None, "bob", "octocat"][choice],
            "milestone": [None, "m0", "m1"][choice],
            "block": 2 + choice % 2,
            "parent": 1 if choice else None,
        }
        value = values.get(kind, text)
        if (
            (kind == "block" and value >= number)
            or (kind == "parent" and number == 1)
            or (kind == "unlabel" and not label)
        ):
            return
        (self._edit_here if side == "here" else self._edit_there)(
            item if side == "here" else issue, kind, value
        )

    def _edit_here(self, item, kind, value):
        todo = self.todo
        if kind == "create":
            todo.comment.add(id=todo.task.create(title=value, labels=[MARK]).id, body=value)
        elif kind == "comment":
            todo.comment.add(id=item.id, body=value)
        elif kind == "block":
            todo.task.update(id=item.id, depends_on=[*{*item.depends_on} ^ {f"WEB-{value}"}])
        elif kind in ("label", "unlabel"):
            todo.task.update(id=item.id, **{"add_labels" if kind == "label" else "remove_labels": [value]})
        else:
            with suppress(ConflictError):
                todo.task.update(id=item.id, **{kind: "WEB-1" if kind == "parent" and value else value})

    def _edit_there(self, issue, kind, value):
        repo, number = self.repo, issue.number
        if kind == "create":
            repo.comment(repo.open(value).number, value)
        elif kind == "comment":
            repo.comment(number, value)
        elif kind == "block":
            repo.block(number, value, adds=value not in issue.blocked_by)
        elif kind == "parent":
            repo.place(number, value)
        elif kind in ("label", "unlabel"):
            repo.edit(number, labels=sorted({*issue.labels} ^ {value}))
        elif kind == "status":
            repo.edit(number, state=STATES[value][0], state_reason=STATES[value][1])
        elif kind == "assignee":
            repo.edit(number, assignees=[value] if value else [])
        else:
            repo.edit(number, **{"body" if kind == "description" else kind: value})

    def sync(self, push, faults):
        github, counts, dead = self.github, {False: count(), True: count()}, []

        def meddle(request):
            is_write = request.method != "GET"
            name = faults.get((is_write, next(counts[is_write])))
            if name == "edit":
                self.edit("here", "title", 0, 0)
                self.edit("there", "comment", 1, 0)
            if name in ("crash", "crash after"):
                dead.append(name)
            return {
                "crash": Fault(0),
                "crash after": Fault(0, lands=True),
                "5xx": Fault(503),
                "5xx after": Fault(502, lands=True),
                "primary": Fault(
                    403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(github.timer.now()) + 99}
                ),
                "secondary": Fault(429, {"retry-after": 5}),
            }.get(name)

        def now():
            # Whatever follows a failed request starts by looking at the time, so nothing more is done.
            if dead:
                raise Killed
            return github.timer.now()

        github.meddle = meddle
        with suppress(Killed), github.tracker(now=now) as tracker:
            sync(self.todo, tracker, push=push)
        github.meddle = lambda request: None

    def check(self):
        todo, issues = self.todo, self.repo.issues
        paired = {
            int(each.references[0].value.rpartition("/")[2]): each for each in items(todo) if each.references
        }
        assert len(paired) == len(issues) == len(items(todo)) - 1 == self.created
        assert "PRIVATE" not in str(issues)
        for number, issue in issues.items():
            item = paired[number]
            assert (item.title, item.description, item.milestone) == (
                issue.title,
                visible(issue.body),
                issue.milestone,
            )
            assert (STATES[item.status][0], item.assignee) == (issue.state, next(iter(issue.assignees), None))
            assert issue.state == "open" or issue.state_reason == STATES[item.status][1]
            assert item.parent == (issue.parent and paired[issue.parent].id)
            assert {*item.depends_on} == {paired[each].id for each in issue.blocked_by}
            assert (
                {*item.labels} - {MARK} == {*issue.labels} == {text for n, text in self.labels if n == number}
            )
            shared = sorted(each for each in notes(todo, item.id) if not each.startswith("[local]"))
            wanted = [text for n, text in self.comments if n == number] if number <= 4 else [item.title]
            assert shared == sorted(comments(issue)) == sorted(wanted)
        for (side, number, field), text in self.texts.items():
            is_kept = side == "here" and any(text in each for each in notes(todo, paired[number].id))
            assert getattr(paired[number], field) == text or is_kept


def test_both_sides_converge_and_no_edit_is_lost(github, engine):
    @settings(max_examples=max(25, settings().max_examples // 8))
    @given(rounds)
    def run(rounds):
        github.reset()
        github.largest_page, acme = 3, Acme.create(engine)
        todo = acme.connect()
        todo.member.create(name="octocat")
        world = World(github, todo)
        for edits, push, faults, seconds in rounds:
            for edit in edits:
                world.edit(*edit)
            world.sync(push, faults)
            github.timer.sleep(seconds)
        github.sync(todo, push=True)
        world.check()
        assert_at_rest(github, todo)
        assert_consistent(engine, acme.slug)
        assert not github.violations

    run()
