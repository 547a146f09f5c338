"""Merges what another tracker has changed into an item, without overwriting later edits made here."""

from collections.abc import Mapping, Sequence
from typing import Any

from todo_engine.domain import claims
from todo_engine.domain.items import Item
from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.origins import Origin
from todo_engine.domain.query import Compare, equal
from todo_engine.domain.records import evolve
from todo_engine.domain.transitions import with_status
from todo_engine.loading.creation import past_comment
from todo_engine.loading.entries import Entry
from todo_engine.loading.sources import Person, Source, SourceComment
from todo_engine.loading.surroundings import Surroundings
from todo_engine.runtime.arguments import fields_of
from todo_engine.runtime.ledger import journalled_difference
from todo_engine.runtime.work import Work
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.inputs import ItemEdit
from todo_engine.workflow.item_fields import edited


def merge_history(
    editor: Editor, item: Item, entry: Entry, origin: Origin, changes: dict[str, Any]
) -> list[str]:
    """Where both sides changed a field, the later wins; without a date, ours. Takes ours out of `changes`."""
    work, past = editor.work, entry.history
    assert past is not None
    since = work.ledger.find(ChangeRecord, equal("item", item.pk), Compare("cursor", ">", origin.cursor))
    ours = [
        each for each in since if each.action == "created" or each.correlation_id == origin.correlation_id
    ]
    later = [
        each
        for each in since
        if each not in ours and origin.applied and (not past.updated_at or each.at >= past.updated_at)
    ]
    protected = {field for each in later if each.entity == Item.KIND for field in each.new} - {
        "metadata",
        "acceptance_criteria",
    }
    if "status" in protected or claims.has_live_claim(item, work.now):
        protected |= {"status", "stage"}
    kept = sorted(protected & changes.keys())
    for name in kept:
        del changes[name]
    new = edited(
        work, item, {name: value for name, value in changes.items() if name != "level"}, is_history=True
    )
    if changes.get("status", item.status) != item.status:
        new = claims.unclaimed(
            with_status(new, changes["status"], past.finished_at or past.updated_at or work.now)
        )
    if "stage" in changes and entry.fields.get("status") == new.status:
        new = evolve(new, stage=changes["stage"])
    if journalled_difference(item, new)[1]:
        editor.propagation.write(item, new, "updated")
    for comment in changes.get("add_comments", ()):
        editor.add_comment(item, past_comment(work, item, comment))
    editor.propagation.settle()
    return kept


def amend_item(work: Work, item: Item, fields: Mapping[str, Any], comments: Sequence[SourceComment]) -> Item:
    """Write what a sync has already merged. The other tracker's status stands, and no parent follows it."""
    around, editor = Surroundings(work, Source(format="")), Editor(work, rolls_up=lambda parent: False)
    values = dict(fields)
    if values.get("assignee"):
        values["assignee"] = around.member(Person(values["assignee"]))
    if values.get("milestone"):
        named = {"milestone": values["milestone"]}
        around.build([Entry(ref=item.key, project=work.roster.projects[item.project], fields=named)])
        values |= named
    if values:
        item = editor.update(
            item, fields_of(ItemEdit).read(values, "An item") | {"force": True, "take_over": True}
        )
    for past in around.comments(comments):
        editor.add_comment(item, past_comment(work, item, past._replace(at=past.at or work.now)))
    return editor.settled(item)
