from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.github.sides import (
    MARK,
    SPACE,
    assert_at_rest,
    comments,
    items,
    notes,
    on_both_stores,
    stored,
    visible,
)
from tests.github.stand_in import TOKEN, Fault
from todo_engine import ForbiddenError
from todo_engine_github import Action, GitHubIssues, Timer, sync


def test_nothing_goes_without_push_and_a_dry_run_shows_both_directions(github, repo, todo):
    repo.open("Theirs")
    todo.task.create(title="Ours", labels=[MARK])
    before = stored(todo)
    report = github.sync(todo, push=True, dry_run=True)
    assert (report.pulled, report.pushed) == (
        [Action("WEB-2", "1", "created")],
        [Action("WEB-1", None, "created")],
    )
    assert stored(todo) == before
    github.sync(todo)
    assert not github.writes
    assert github.sync(todo, push=True).pushed == [Action("WEB-1", "2", "created")]


def test_only_marked_items_and_their_shared_parts_leave(github, repo, todo):
    epic = todo.work_item.create(title="SECRET epic", type="epic", labels=["github", "github:acme/other"])
    todo.member.create(name="SECRET person")
    task = todo.task.create(
        title="Public", description="Text", parent=epic.id, assignee="SECRET person", labels=["ui"],
        acceptance_criteria=["SECRET"], metadata={"SECRET": 1}, references=["SECRET"],
    )  # fmt: skip
    todo.comment.add(id=task.id, body="SECRET, from before")
    todo.task.update(id=task.id, add_labels=[MARK])
    todo.comment.add(id=task.id, body="For all")
    todo.comment.add(id=task.id, body="[local] SECRET")
    report = github.sync(todo, push=True)
    (issue,) = repo.issues.values()
    assert (issue.title, visible(issue.body), issue.labels, comments(issue)) == (
        "Public",
        "Text",
        ["ui"],
        ["For all"],
    )
    assert "SECRET" not in str(github.requests)
    assert "assignee" in report.warnings[0]
    assert (items(todo)[1].assignee, items(todo)[1].parent) == ("SECRET person", epic.id)
    assert not report.pulled
    assert_at_rest(github, todo)


def test_every_synced_field_goes_out_and_none_echoes(github, repo, todo):
    for title in ("Parent", "Blocker"):
        repo.open(title)
    issue = repo.open("Child", labels=["a/b c", "keep"], assignees=["bob", "hubot"])
    todo.member.create(name="Mona", aliases=["Octocat"])
    github.sync(todo)
    todo.milestone.create(name="v1")
    todo.task.update(
        id="WEB-3", title="New", description="Body", type="bug", labels=["keep", "new"], assignee="Mona",
        milestone="v1", parent="WEB-1", depends_on=["WEB-2"], status="done", force=True,
    )  # fmt: skip
    cursor = stored(todo)[0]
    assert not github.sync(todo, push=True).pulled
    assert (issue.title, issue.body, issue.type, issue.labels) == ("New", "Body", "Bug", ["keep", "new"])
    assert (issue.assignees, issue.milestone, issue.parent, issue.blocked_by) == (
        ["octocat", "hubot"],
        "v1",
        1,
        {2},
    )
    assert (issue.state, issue.state_reason) == ("closed", "completed")
    assert {field for each in todo.change.list(since=cursor).items for field in each.new} == {"metadata"}
    assert sum(github.timer.slept) >= len(github.writes) - 1
    todo.task.update(id="WEB-3", milestone=None, parent=None, depends_on=[], status="cancelled")
    github.sync(todo, push=True)
    assert (issue.milestone, issue.parent, issue.blocked_by, issue.state_reason) == (
        None,
        None,
        set(),
        "not_planned",
    )
    assert_at_rest(github, todo)


def test_links_follow_when_their_other_end_is_published(github, repo, todo):
    story = todo.work_item.create(title="Story", type="story")
    todo.task.create(title="Task", parent=story.id, labels=[MARK])
    github.sync(todo, push=True)
    todo.work_item.update(id=story.id, add_labels=[MARK])
    github.sync(todo, push=True)
    assert (repo.issues[1].parent, repo.issues[2].type) == (2, "Feature")


def test_github_wins_a_field_that_both_changed_and_the_rest_merge(github, repo, todo):
    issue = repo.open("Title", body="Body", labels=["a", "b"])
    github.sync(todo)
    todo.task.update(
        id="WEB-1", title="Ours", description="Our body", labels=["b", "c"], status="in_progress"
    )
    repo.edit(1, title="Theirs", labels=["a", "d"])
    assert github.sync(todo, push=True).conflicts == [Action("WEB-1", "1", "title")]
    (item,) = items(todo)
    assert (item.title, item.description, sorted(item.labels)) == (
        issue.title,
        issue.body,
        sorted(issue.labels),
    )
    assert (item.title, item.description, sorted(item.labels)) == ("Theirs", "Our body", ["c", "d"])
    assert item.status == "in_progress"
    assert notes(todo, "WEB-1")[0].endswith("\n\nOurs")
    assert not issue.comments


@pytest.mark.parametrize("edit", [{"title": "x" * 300}, {"type": "epic"}])
def test_what_github_refuses_stays_here_and_is_not_sent_again(github, repo, todo, edit):
    repo.open("Title")
    github.sync(todo)
    todo.work_item.update(id="WEB-1", description="Goes", **edit)
    assert "did not take" in github.sync(todo, push=True).warnings[0]
    assert edit.items() <= vars(items(todo)[0]).items()
    assert repo.issues[1].body == "Goes"
    assert_at_rest(github, todo)


def test_a_token_that_cannot_write_loses_nothing(github, repo, todo):
    todo.task.create(title="Ours", labels=[MARK])
    github.fail_once("POST", Fault(403, message="Resource not accessible by personal access token"))
    with pytest.raises(ForbiddenError, match="needs to write"):
        github.sync(todo, push=True)
    github.sync(todo, push=True)
    assert len(repo.issues) == 1


@pytest.mark.parametrize(
    "fault", [Fault(502, lands=True), Fault(0, lands=True), Fault(503), Fault(429, {"retry-after": 30})]
)
def test_a_write_that_fails_is_made_exactly_once(github, repo, todo, fault):
    todo.task.create(title="Ours", labels=[MARK])
    github.fail_once("POST", fault)
    github.sync(todo, push=True)
    todo.comment.add(id="WEB-1", body="Once")
    github.fail_once("POST", fault)
    github.sync(todo, push=True)
    assert [comments(each) for each in repo.issues.values()] == [["Once"]]
    assert [notes(todo, each.id) for each in items(todo)] == [["Once"]]
    assert_at_rest(github, todo)


def test_a_copied_marker_takes_over_no_item(github, repo, todo):
    todo.task.create(title="Ours", labels=[MARK])
    github.sync(todo, push=True)
    repo.open("Copy", body=repo.issues[1].body)
    github.sync(todo)
    assert [(each.title, each.description) for each in items(todo)] == [("Ours", ""), ("Copy", "")]


@on_both_stores
def test_syncs_that_run_at_once_duplicate_nothing(github, repo, acme, todo):
    for number in range(3):
        repo.comment(repo.open(f"Theirs {number}").number, "Hello")
        todo.comment.add(id=todo.task.create(title=f"Ours {number}", labels=[MARK]).id, body="Hello")

    def run(_):
        # Time stands still: one's sleep must not age the write that another has under way.
        timer = Timer(github.timer.now, lambda seconds: None)
        with GitHubIssues("acme/shop", TOKEN, api_url=github.url, timer=timer) as tracker:
            sync(acme.connect(), tracker, push=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, range(3)))
    assert [comments(each) for each in repo.issues.values()] == [["Hello"]] * 6
    assert [notes(todo, each.id) for each in items(todo)] == [["Hello"]] * 6


def test_a_project_that_has_lost_its_pairs_finds_them_again(github, repo, todo):
    repo.comment(repo.open("Theirs").number, "Hello")
    todo.comment.add(id=todo.task.create(title="Ours", labels=[MARK]).id, body="Hello")
    github.sync(todo, push=True)
    todo.transfer.remember(space=SPACE, values=dict.fromkeys(stored(todo)[1]))
    assert [each.change for each in github.sync(todo, push=True).pulled] == ["paired", "paired"]
    assert [comments(each) for each in repo.issues.values()] == [["Hello"]] * 2
    assert [notes(todo, each.id) for each in items(todo)] == [["Hello"]] * 2


def test_an_edit_on_github_between_two_writes_is_not_overwritten(github, repo, todo):
    issue = repo.open("Title")
    github.sync(todo)
    todo.task.update(id="WEB-1", title="Ours", labels=["first"])

    def meddle(request):
        if request.method == "POST":
            repo.edit(1, title="Theirs")

    github.meddle = meddle
    github.sync(todo, push=True)
    assert (issue.title, items(todo)[0].title, issue.labels) == ("Theirs", "Theirs", ["first"])
    assert notes(todo, "WEB-1")[0].endswith("Ours")


def test_an_edit_on_github_while_a_write_is_prepared_is_not_overwritten(github, repo, todo):
    issue = repo.open("Title")
    github.sync(todo)
    todo.task.update(id="WEB-1", assignee="bob")

    def meddle(request):
        if "/assignees" in request.target:
            repo.edit(1, assignees=["hubot"])

    github.meddle = meddle
    github.sync(todo, push=True)
    assert (issue.assignees, items(todo)[0].assignee) == (["hubot"], "hubot")
    assert notes(todo, "WEB-1")[0].endswith("bob")


def test_an_edit_on_github_while_a_write_waits_for_the_rate_limit_is_not_overwritten(
    github, repo, todo, monkeypatch
):
    issue, sleep = repo.open("Title"), github.timer.sleep
    github.sync(todo)
    todo.task.update(id="WEB-1", title="Ours")

    def spend_the_limit(request):
        if request.target.endswith("/issues/1") and issue.title == "Title":
            reads.append(request)
            if len(reads) == 2:
                github.spent_until = int(github.timer.now()) + 3000

    def sleep_through_an_edit(seconds):
        if seconds > 1000:
            repo.edit(1, title="Theirs")
        sleep(seconds)

    reads, github.meddle = [], spend_the_limit
    monkeypatch.setattr(github.timer, "sleep", sleep_through_an_edit)
    github.sync(todo, push=True)
    assert (issue.title, items(todo)[0].title) == ("Theirs", "Theirs")
    assert notes(todo, "WEB-1")[0].endswith("Ours")


def test_labels_that_github_drops_from_a_new_issue_stay_here(github, repo, todo):
    todo.task.create(title="Ours", labels=[MARK, "ui"])
    repo.takes_labels = False
    github.sync(todo, push=True)
    assert (repo.issues[1].labels, items(todo)[0].labels) == ([], (MARK, "ui"))
    assert "ui" in notes(todo, "WEB-1")[0]
    assert_at_rest(github, todo)
