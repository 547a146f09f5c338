"""Finds or makes the item of each issue that has none yet."""

import uuid
from collections.abc import Sequence

from attrs import evolve

from todo_engine import Source, SourceItem, SourceProject, WorkItem
from todo_engine_github.syncing.local import PAGE, Local
from todo_engine_github.syncing.merge import digest, without
from todo_engine_github.syncing.report import Action, SyncReport
from todo_engine_github.syncing.state import Pair
from todo_engine_github.syncing.tracker import SETS, Delta, Issue, Values

# An issue as it is made, but for what it is sent with.
BLANK = {"type": "task", "state": "open", "assignee": None, "milestone": None, "parent": None}


def pair_new(local: Local, delta: Delta, report: SyncReport) -> set[str]:
    """Gives the keys of the pairs that were made from older items, whose values were never merged."""
    state = local.state
    new = [issue for key, issue in delta.issues.items() if state.pair(key) is None]
    new = [issue for issue in new if not pair_published(local, issue)]
    local.keep_from_imports(new)
    older = _unpaired(local, new) if new else {}
    # All are paired first, so that the links among them count.
    for pair in [state.add(Pair(key, item.uuid, {})) for key, item in older.items()]:
        _adopt(local, pair, older[pair.key], delta)
        report.pulled.append(Action(older[pair.key].id, pair.key, "paired"))
    if fresh := [issue for issue in new if issue.key not in older]:
        _create(local, fresh, delta, report)
    return set(older)


def pair_published(local: Local, issue: Issue) -> bool:
    """Pair an issue with the item that it was made from. A copy of its marker finds the birth used up."""
    if issue.marker is None or (birth := local.state.birth(issue.marker)) is None:
        return False
    theirs: Values = BLANK | {"depends_on": []} | birth.values
    pair = local.state.add(Pair(issue.key, issue.marker, theirs, settled=birth.settled))
    local.state.set_birth(issue.marker, None)
    local.keep_from_imports([issue])
    # Labels that the issue never had must not seem to have been taken off it.
    sent = birth.values["labels"]
    dropped = without(sent, issue.values["labels"])
    pair.agree("labels", sent, without(sent, dropped))
    if item := local.item(pair.item):
        local.amend(item, add_references=[issue.url])
        if dropped:
            local.remark(
                item, f"{local.tracker} did not take these labels, which stay here: {', '.join(dropped)}"
            )
    local.note_neighbours(pair)
    return True


def _unpaired(local: Local, issues: Sequence[Issue]) -> dict[str, WorkItem]:
    """The items that these issues already have: from an import, or from an export or backup with no pairs."""
    by_url = {issue.url.casefold(): issue for issue in issues}
    # Later, a few are looked up by the id that an import gives them. An export does not keep that id.
    reads_all = len(issues) > PAGE or local.state.head.remote is None
    searches = [{}] if reads_all else [{"text": issue.record.id} for issue in issues]
    found: dict[str, WorkItem] = {}
    for item in (item for filters in searches for item in local.find(**filters)):
        # Numbers and titles recur, so it takes the URL. An import may keep others after the issue's own.
        issue = by_url.get(item.references[0].value.casefold()) if item.references else None
        if issue and _is_made_from(local, item, issue) and not local.state.pair_of(item.uuid):
            found.setdefault(issue.key, item)
    # The oldest first, as a later issue may hold a copy of its marker.
    for issue in sorted(issues, key=lambda each: (len(each.key), each.key)):
        own = local.item(issue.marker) if issue.marker else None
        if own and _was_published(local, own, issue) and own not in found.values():
            found[issue.key] = own
    return found


def _is_made_from(local: Local, item: WorkItem, issue: Issue) -> bool:
    return local.is_imported(item) or item.created_at == issue.record.created_at


def _was_published(local: Local, item: WorkItem, issue: Issue) -> bool:
    """A backup from before then has the mark, and not yet the URL."""
    has_url = issue.url in (each.value for each in item.references)
    return (has_url or local.is_marked(item.labels)) and not local.state.pair_of(item.uuid)


def _adopt(local: Local, pair: Pair, item: WorkItem, delta: Delta) -> None:
    """Whatever the item has by now was written for this project alone, so none of it is sent."""
    for field, value in local.values(item).items():
        pair.agree(field, value, [] if field in SETS else value)
    if (url := delta.issues[pair.key].url).casefold() not in (
        each.value.casefold() for each in item.references
    ):
        local.amend(item, add_references=[url])
    pair.settled = [digest(each.body) for each in local.comments(item)]
    pair.notes = {id: each for id, each in _digests(delta, pair.key).items() if each in pair.settled}


def _digests(delta: Delta, key: str) -> dict[str, str]:
    return {note.id: digest(note.comment.body) for note in delta.notes.get(key, ())}


def _create(local: Local, issues: Sequence[Issue], delta: Delta, report: SyncReport) -> None:
    """In one load. Links to older items are left to the merge."""
    ids, records, pairs = {issue.key: issue.record.id or issue.key for issue in issues}, [], []
    for issue in issues:
        notes = _digests(delta, issue.key)
        pair = Pair(issue.key, str(uuid.uuid4()), dict(issue.values), notes=notes, settled=[*notes.values()])
        pairs.append(local.state.add(pair))
        records.append(_record(local, issue, pair, ids, delta))
    milestones = {issue.values["milestone"]: issue.milestone for issue in issues if issue.milestone}
    described = {local.project: SourceProject(parts={"milestone": [*milestones.values()]})}
    source = Source(format=local.tracker.lower(), items=records, projects=described, is_paired=True)
    report.warnings += local.todo.transfer.load(source=source, project=local.project).warnings
    items = {
        item.uuid: item
        for start in range(0, len(pairs), PAGE)
        for item in local.find(id=[pair.item for pair in pairs[start : start + PAGE]])
    }
    for pair in pairs:
        for field, value in local.values(items[pair.item]).items():
            pair.agree(field, value, value if field in ("parent", "depends_on") else pair.theirs[field])
        report.pulled.append(Action(items[pair.item].id, pair.key, "created"))


def _record(local: Local, issue: Issue, pair: Pair, ids: dict[str, str], delta: Delta) -> SourceItem:
    return evolve(
        issue.record,
        id=ids[issue.key],
        uuid=pair.item,
        fields=issue.record.fields | {"labels": local.shared_labels(issue.values["labels"])},
        parent=ids.get(issue.values["parent"]),
        depends_on=tuple(ids[key] for key in issue.values["depends_on"] if key in ids),
        links=(),
        comments=tuple(note.comment for note in delta.notes.get(issue.key, ())),
    )
