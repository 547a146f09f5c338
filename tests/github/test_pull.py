import re
from datetime import date

import pytest
from attrs import evolve

from tests.github.sides import assert_at_rest, items, notes, on_both_stores
from tests.support.consistency import assert_consistent
from todo_engine import Source, SourceComment
from todo_engine_importers import read_github_issue


@on_both_stores
@pytest.mark.parametrize("names_parents", [True, False])
def test_a_first_pull_brings_everything_but_pull_requests(github, repo, todo, acme, names_parents):
    github.largest_page, repo.names_parents = 2, names_parents
    repo.open("Checkout", type="Feature", body="Text\r\n\r\n- [ ] One\n", labels=["ui"], milestone="v1")
    repo.open("Crash", type="Bug", assignees=["octocat", "hubot"])
    repo.open("Twin", state="closed", state_reason="duplicate")
    repo.open("Shipped", state="closed", state_reason="completed")
    repo.comment(repo.open("A pull request", is_pull=True).number, "On the pull request")
    repo.comment(2, "Seen it", "hubot")
    repo.place(2, 1)
    repo.block(2, 4)
    github.sync(todo)
    story, bug, twin, shipped = items(todo)
    assert (story.type, story.description, story.labels) == ("story", "Text\r\n\r\n- [ ] One\n", ("ui",))
    assert todo.milestone.get(id=story.milestone).due_date == date(2027, 6, 1)
    assert (bug.type, bug.assignee, bug.parent, bug.depends_on) == ("bug", "octocat", story.id, (shipped.id,))
    assert bug.metadata["assignees"] == ["octocat", "hubot"]
    assert (twin.status, twin.metadata["state_reason"], shipped.status) == ("cancelled", "duplicate", "done")
    assert [(each.author, each.body) for each in todo.comment.list(id=bug.id).items] == [("hubot", "Seen it")]
    assert_at_rest(github, todo)
    repo.edit(2, title="Crashes")
    github.sync(todo)
    assert items(todo)[1].parent == story.id
    assert_consistent(acme.engine, acme.slug)


def test_a_first_pull_asks_about_no_issue_that_has_no_links(github, repo, todo):
    for number in range(1, 251):
        repo.comment(repo.open(f"Issue {number}").number, "Hello")
    repo.block(9, 8)
    repo.place(7, 6)
    github.timer.sleep(1)
    assert len(github.sync(todo).pulled) == 250
    assert [each.target for each in github.requests if re.search(r"/issues/\d", each.target)] == [
        "/repos/acme/shop/issues/9/dependencies/blocked_by?per_page=100"
    ]
    assert len(github.requests) == 10
    assert_at_rest(github, todo)


def test_later_pulls_ask_only_for_what_changed(github, repo, todo):
    for title in ("Old", "Parent", "Child", "Blocker"):
        repo.open(title, labels=["a"])
        github.timer.sleep(3600)
    comment = repo.comment(3, "Frist")
    github.sync(todo)
    github.requests.clear()
    repo.edit(
        3,
        title="New",
        labels=["b"],
        milestone="v2",
        assignees=["bob"],
        state="closed",
        state_reason="duplicate",
    )
    repo.edit_comment(comment, "First")
    repo.place(3, 2)
    repo.block(2, 4)
    github.sync(todo)
    _, parent, child, blocker = items(todo)
    assert (child.title, child.labels, child.milestone, child.assignee) == ("New", ("b",), "v2", "bob")
    assert (child.status, child.metadata["state_reason"]) == ("cancelled", "duplicate")
    assert (child.parent, parent.depends_on) == (parent.id, (blocker.id,))
    assert notes(todo, child.id) == ["Frist", "(Edited on GitHub.)\n\nFirst"]
    assert all("since=" in each.target for each in github.requests if "sort=" in each.target)
    assert_at_rest(github, todo)


def test_closing_the_last_sub_issue_leaves_its_parent_open(github, repo, todo):
    repo.open("Story", type="Feature")
    repo.place(repo.open("Task").number, 1)
    github.sync(todo)
    repo.edit(2, state="closed", state_reason="completed")
    github.sync(todo, push=True)
    assert [each.status for each in items(todo)] == ["todo", "done"]
    assert not github.writes


def test_deleted_and_transferred_issues_are_marked(github, repo, todo):
    repo.open("Deleted")
    repo.open("Moved")
    repo.open("Closed", state="closed")
    github.sync(todo)
    repo.remove(1)
    repo.remove(2, to="acme/other")
    repo.remove(3)
    github.sync(todo)
    assert [each.labels for each in items(todo)] == [("github:deleted",), ("github:transferred",), ()]
    assert "https://github.com/acme/other/issues/2" in notes(todo, "WEB-2")[0]
    github.sync(todo, full=True)
    assert items(todo)[2].labels == ("github:deleted",)
    todo.task.update(id="WEB-1", title="Edited")
    github.sync(todo, push=True)
    assert not github.writes
    assert_at_rest(github, todo)


def test_a_link_that_would_be_a_cycle_here_waits_until_it_is_none(github, repo, todo):
    repo.open("One")
    repo.open("Two")
    github.sync(todo)
    todo.link.add(id="WEB-1", target="WEB-2")
    repo.block(1, 2)
    assert "cycle" in github.sync(todo).warnings[0]
    assert github.sync(todo).is_empty
    todo.link.remove(id="WEB-1", target="WEB-2")
    github.sync(todo)
    assert items(todo)[0].depends_on == ("WEB-2",)


def test_an_item_deleted_here_stays_so_and_catches_up_when_restored(github, repo, todo):
    repo.open("One")
    repo.block(repo.open("Two").number, 1)
    github.sync(todo)
    todo.work_item.delete(id="WEB-1")
    todo.task.update(id="WEB-2", priority="high")
    repo.edit(1, title="Renamed")
    repo.comment(1, "Meanwhile")
    github.sync(todo, push=True)
    assert [each.title for each in items(todo)] == ["Two"]
    todo.work_item.restore(id="WEB-1")
    github.sync(todo)
    assert (items(todo)[0].title, notes(todo, "WEB-1")) == ("Renamed", ["Meanwhile"])
    github.sync(todo, push=True)
    assert not github.writes


def test_an_earlier_import_is_paired_and_what_was_added_to_it_stays_here(github, repo, todo):
    issue = repo.open("Imported")
    repo.comment(1, "Hello")
    for name in ("acme/other", "acme/shop"):
        record = evolve(read_github_issue(repo.shown_issue(issue, name)), comments=(SourceComment("Hello"),))
        todo.transfer.load(source=Source(format="github", items=[record], is_paired=True))
    todo.task.update(id="WEB-2", title="Edited here", add_labels=["secret"])
    todo.comment.add(id="WEB-2", body="Private")
    github.sync(todo, push=True)
    assert [(each.title, each.labels) for each in items(todo)] == [
        ("Imported", ()),
        ("Imported", ("secret",)),
    ]
    assert notes(todo, "WEB-2")[:2] == ["Hello", "Private"]
    assert [each.endswith("Edited here") for each in notes(todo, "WEB-2")[2:]] == [True]
    assert not github.writes
    todo.task.update(id="WEB-2", title="Shared")
    github.sync(todo, push=True)
    assert issue.title == "Shared"


def test_an_edit_right_after_a_burst_of_more_than_a_page_is_seen(github, repo, todo):
    github.largest_page = 2
    for title in "ABC":
        repo.open(title)
    github.sync(todo)
    repo.edit(1, title="Edited")
    github.sync(todo)
    assert items(todo)[0].title == "Edited"


def test_a_first_pull_gets_the_comments_past_the_end_of_the_repositorys_list(github, repo, todo):
    repo.most_listed_comments = 2
    for title in "AB":
        number = repo.open(title).number
        for body in ("First", "Second"):
            repo.comment(number, body)
            github.timer.sleep(3600)
    github.sync(todo)
    assert [notes(todo, each.id) for each in items(todo)] == [["First", "Second"]] * 2
    assert_at_rest(github, todo)
