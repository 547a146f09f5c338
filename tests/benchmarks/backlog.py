"""A generated backlog that looks like a real one, made through the public API."""

import random
from datetime import UTC, datetime, timedelta
from itertools import accumulate

from tests.support.acme import open_engine
from tests.support.clock import Clock

SCOPE = "bench/BEN"
AGENT = "cursor"
PEOPLE = ["ada", "grace", "linus", "margaret", "dennis", "barbara", "ken", "radia"]
LABELS = ["backend", "frontend", "api", "infra", "docs", "security", "perf", "ux", "tests", "tech-debt"]
VERBS = ["Add", "Fix", "Remove", "Refactor", "Document", "Speed up", "Migrate", "Validate", "Cache", "Retry"]
NOUNS = [
    "account",
    "billing",
    "cache",
    "checkout",
    "dashboard",
    "export",
    "filter",
    "gateway",
    "import",
    "index",
    "invoice",
    "login",
    "mailer",
    "order",
    "parser",
    "payment",
    "profile",
    "queue",
    "report",
    "schema",
    "search",
    "session",
    "token",
    "upload",
    "webhook",
]
# One description in a hundred has the rare word, and nearly all have the common one.
RARE_WORD, COMMON_WORD = "zebrafish", "should"
HISTORY_DAYS = 180
PERIODS = 12


class Writer:
    """Text whose words follow Zipf's law, as prose does."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        syllables = [consonant + vowel for consonant in "bcdfgklmnprstv" for vowel in "aeiou"]
        made_up = ("".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(8_000))
        self.words = ["the", COMMON_WORD, "when", "with", "user", "error", *NOUNS, *made_up]
        self.weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def prose(self, typical_words):
        length = int(self.random.lognormvariate(0, 0.7) * typical_words) + 3
        return (
            " ".join(self.random.choices(self.words, cum_weights=self.weights, k=length)).capitalize() + "."
        )

    def title(self):
        pick = self.random.choice
        detail = " ".join(
            self.random.choices(self.words, cum_weights=self.weights, k=self.random.randint(1, 4))
        )
        return f"{pick(VERBS)} the {pick(NOUNS)} {pick(NOUNS)} {detail}"

    def task(self):
        chance = self.random.random
        fields = {
            "title": self.title(),
            "description": self.prose(55) + (f" See {RARE_WORD}." if chance() < 0.01 else ""),
            "type": "bug" if chance() < 0.2 else "task",
            "priority": self.random.choices(["critical", "high", "medium", "low"], [2, 18, 60, 20])[0],
            "labels": self.random.sample(LABELS, self.random.randint(0, 3)),
        }
        if chance() < 0.4:
            fields["assignee"] = self.random.choice(PEOPLE)
        if chance() < 0.4:
            fields["estimate_hours"] = self.random.choice([1, 2, 4, 8, 16])
        return fields


def _found(engine):
    engine.connect().enterprise.create(slug="bench", admin=PEOPLE[0])
    admin = engine.connect(scope="bench", actor=PEOPLE[0])
    for name in PEOPLE[1:]:
        admin.member.create(name=name)
    admin.member.approve(name=AGENT)
    admin.project.create(key="OPS")


def fill(url, size, *, found=True):
    """Epics of stories of tasks, and loose tasks. A third have a prerequisite; the oldest are mostly done."""
    clock, writer = Clock(), Writer(seed=1)
    clock.now = datetime.now(UTC) - timedelta(days=HISTORY_DAYS)
    with open_engine(url, clock) as engine:
        if found:
            _found(engine)
        admin = engine.connect(scope="bench", actor=PEOPLE[0])
        admin.project.create(key="BEN", description=writer.prose(100), tech_stack=["Python", "PostgreSQL"])
        todo, made = engine.connect(scope=SCOPE, actor=PEOPLE[0]), 0
        _add_plan(todo, writer)
        while made < size:
            clock.now = datetime.now(UTC) - timedelta(days=HISTORY_DAYS * (1 - made / size))
            period = made * PERIODS // size
            if todo.sprint.get(id=f"Sprint {period}").status == "planned":
                if period:
                    todo.sprint.close(carry_to="none")
                todo.sprint.start(id=f"Sprint {period}")
            with todo.transaction():
                made += _add_epic(
                    todo, writer, min(size - made, 60), period, done_share=max(0.0, 0.9 - 1.2 * made / size)
                )


def _add_plan(todo, writer):
    for period in range(PERIODS):
        todo.sprint.create(name=f"Sprint {period}", goal=writer.prose(10))
        todo.milestone.create(name=f"Milestone {period}", description=writer.prose(40))
        todo.release.create(name=f"Release {period}", version=f"1.{period}")
        todo.document.create(title=f"Requirement {period}", kind="requirement", body=writer.prose(200))
    todo.document.create(title="Code style", kind="standard", body=writer.prose(300))


def _add_epic(todo, writer, count, period, done_share):
    chance = writer.random.random
    epic = todo.work_item.create(title=writer.title(), type="epic", description=writer.prose(120))
    story, tasks = None, []
    for place in range(count - 1):
        if place % 8 == 0:
            story = todo.work_item.create(title=writer.title(), type="story", parent=epic.id, points=5)
            continue
        fields = writer.task() | {"parent": story.id if chance() < 0.75 else None}
        if tasks and chance() < 1 / 3:
            fields["depends_on"] = [writer.random.choice(tasks[-10:]).id]
        for name in ("sprint", "milestone", "release"):
            fields[name] = f"{name} {period}" if chance() < 0.4 else None
        if chance() < 0.1:
            fields["documents"] = [f"Requirement {period}"]
        if chance() < 0.3:
            fields["acceptance_criteria"] = [writer.prose(6) for _ in range(3)]
        if chance() < 0.1:
            fields["due_date"] = epic.created_at.date() + timedelta(days=writer.random.randint(30, 240))
        tasks.append(todo.task.create(**fields, status="backlog" if chance() < 0.1 else "todo"))
    for task in tasks:
        if chance() < done_share:
            todo.task.complete(id=task.id, criteria_met=["all"], force=True, note=writer.prose(25))
        elif not task.blocked and chance() < 0.08:
            todo.task.claim(id=task.id)
    return count
