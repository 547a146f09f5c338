"""What a sync needs of the engine, beyond an import."""

import uuid

from tests.support.consistency import assert_consistent
from todo_engine import Person, Source, SourceComment, SourceItem


def test_records_that_the_caller_pairs_are_never_matched_with_earlier_ones(todo):
    ids = [str(uuid.uuid4()) for _ in range(2)]
    for each in ids:
        record = SourceItem(id="1", uuid=each, fields={"title": "Alike"})
        assert todo.transfer.load(source=Source(format="x", items=[record], is_paired=True)).created == 1
    assert [todo.work_item.get(id=each).id for each in ids] == ["WEB-1", "WEB-2"]


def test_an_amendment_stands_as_given_and_makes_what_it_names(acme, todo, agent):
    story = todo.work_item.create(title="Story", type="story")
    task = todo.task.create(title="Task", parent=story.id, acceptance_criteria=["Unmet"])
    agent.task.claim(id=task.id)
    fields = {"status": "done", "assignee": "octocat", "milestone": "v1"}
    item = todo.transfer.amend(id=task.id, fields=fields, comments=[SourceComment("Hi", Person("hubot"))])
    assert (item.status, item.assignee, item.milestone, item.claim) == ("done", "octocat", "v1", None)
    assert [(each.author, each.body) for each in todo.comment.list(id=task.id).items] == [("hubot", "Hi")]
    assert not todo.member.get(id="octocat").approved
    assert todo.work_item.get(id=story.id).status == "in_progress"
    assert_consistent(acme.engine, acme.slug)
