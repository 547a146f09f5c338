"""Times a first pull from the stand-in for GitHub, and the syncs after it."""

import re
import time

from tests.github.stand_in import StandIn
from tests.support.acme import Acme, open_engine

BODY = "Steps to reproduce, and what was expected instead. " * 10
ON_ONE_ISSUE = re.compile(r"/issues/\d")


def fill(github, size):
    """Each has a comment. One in 50 is a parent of five, and one in 100 is blocked."""
    repo = github.repo
    for number in range(1, size + 1):
        github.timer.sleep(600)
        state = "open" if number % 3 else "closed"
        repo.open(
            f"Issue {number}", body=BODY, labels=["ui"], assignees=["octocat"], milestone="v1", state=state
        )
        repo.comment(number, f"Comment {number}")
        if 2 <= number % 50 <= 6:
            repo.place(number, number - number % 50 + 1)
        if number % 100 == 0:
            repo.block(number, number - 1)


def sync_figures(url, size):
    """Rows of a table. Our side is all the time but the stand-in's."""
    yield f"GitHub sync, {size:,} issues", "Our side, s", "Requests", "Of those, about one issue"
    yield ("---",) * 4
    with open_engine(url) as engine, StandIn() as github:
        todo = Acme.create(engine).connect()
        fill(github, size)
        for label, change in (
            ("First pull", tuple),
            ("Nothing changed", tuple),
            ("One issue changed", lambda: github.repo.edit(10, title="Changed")),
        ):
            change()
            github.requests, github.busy_seconds, began = [], 0, time.perf_counter()
            github.sync(todo, push=True)
            seconds = time.perf_counter() - began - github.busy_seconds
            single = sum(bool(ON_ONE_ISSUE.search(each.target)) for each in github.requests)
            yield label, f"{seconds:.2f}", str(len(github.requests)), str(single)
