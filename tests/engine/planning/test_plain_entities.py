import pytest

from todo_engine import ConflictError, ForbiddenError, InvalidError, NotFoundError


class Kind:
    """Sprints, milestones, releases and documents, behind one face."""

    def __init__(self, name):
        self.name = name
        self.label, self.field = ("title", "documents") if name == "document" else ("name", name)

    def call(self, todo, verb, **arguments):
        return todo.call(f"{self.name}_{verb}", arguments)

    def create(self, todo, label):
        return self.call(todo, "create", **{self.label: label})

    def joining(self, label):
        return {self.field: (label,) if self.name == "document" else label}

    def of(self, todo, item):
        return {self.field: getattr(todo.work_item.get(id=item.id), self.field)}

    @property
    def nothing(self):
        return {self.field: () if self.name == "document" else None}


@pytest.fixture(params=["sprint", "milestone", "release", "document"])
def kind(request):
    return Kind(request.param)


@pytest.fixture
def api(acme, todo):
    todo.project.create(key="API")
    return acme.connect(scope="API")


def test_a_rename_shows_on_its_items_and_every_write_is_journalled(todo, kind):
    made = kind.create(todo, "First")
    item = todo.task.create(title="x", **kind.joining("first"))
    kind.call(todo, "update", id="FIRST", **{kind.label: "Second"})
    assert kind.of(todo, item) == kind.joining("Second")
    assert [row.id for row in todo.task.list(**kind.joining(made.id)).items] == [item.id]
    kind.call(todo, "delete", id=made.id)
    *_, created, _, renamed, deleted, left = todo.change.list().items
    assert (created.action, created.entity, created.new[kind.label]) == ("created", kind.name, "First")
    assert (renamed.old, renamed.new) == ({kind.label: "First"}, {kind.label: "Second"})
    assert (deleted.action, deleted.id) == ("deleted", "Second")
    assert (left.id, left.old, left.cause) == (item.id, kind.joining("Second"), deleted.cursor)


def test_a_write_on_a_stale_revision_is_refused(acme, todo, kind):
    read = kind.create(todo, "First")
    todo.task.create(title="Its progress is no edit", **kind.joining("First"))
    stale = {"id": read.id, "expected_revision": read.revision}
    theirs = kind.call(acme.connect("bob"), "update", **stale, **{kind.label: "Bob's"})
    for verb, fields in (("update", {kind.label: "Alice's"}), ("delete", {})):
        with pytest.raises(ConflictError, match=f"(?s)has changed since.*{theirs.revision}"):
            kind.call(todo, verb, **stale, **fields)
    assert kind.call(todo, "get", id=read.id) == theirs
    assert kind.call(todo, "delete", id=read.id, expected_revision=theirs.revision).deleted == 1


def test_deleting_one_frees_its_name_and_its_items_even_the_deleted(todo, kind):
    made = kind.create(todo, "One")
    live, gone = (todo.task.create(title="x", **kind.joining("One")) for _ in range(2))
    todo.task.delete(id=gone.id)
    kind.call(todo, "delete", id="One")
    todo.work_item.restore(id=gone.id)
    assert kind.of(todo, live) == kind.of(todo, gone) == kind.nothing
    with pytest.raises(NotFoundError):
        kind.call(todo, "get", id=made.id)
    assert kind.call(todo, "list").total == 0
    kind.create(todo, "One")
    assert todo.task.list(**kind.joining("One")).total == 0


def test_a_name_is_taken_once_in_a_project(todo, api, kind):
    kind.create(todo, "One")
    kind.create(todo, "Two")
    assert kind.create(api, "One").project == "API"
    with pytest.raises(ConflictError):
        kind.create(todo, "ONE")
    with pytest.raises(ConflictError):
        kind.call(todo, "update", id="Two", **{kind.label: "one"})
    with pytest.raises(InvalidError, match="filters"):
        kind.create(todo, "None")


def test_a_name_means_the_scopes_own_first(acme, todo, api, kind):
    ours, theirs, only = kind.create(todo, "Both"), kind.create(api, "Both"), kind.create(api, "Only")
    assert [kind.call(todo, "get", id=name).id for name in ("Both", theirs.id, "Only")] == [
        *(ours.id, theirs.id, only.id)
    ]
    with pytest.raises(InvalidError, match="Several projects"):
        kind.call(acme.connect(scope=None), "get", id="Both")
    with pytest.raises(NotFoundError, match="in WEB"):
        todo.task.create(title="x", **kind.joining(only.id))


def test_a_repeated_delete_spares_a_namesake_in_another_project(todo, api, kind):
    kind.create(todo, "Both")
    theirs = kind.create(api, "Both")
    kind.call(todo, "delete", id="Both")
    for verb in ("delete", "update"):
        with pytest.raises(NotFoundError, match="in WEB"):
            kind.call(todo, verb, id="Both")
    assert kind.call(todo, "delete", id=theirs.id).id == "Both"


def test_an_item_that_moves_leaves_its_projects_plans(todo, api, kind):
    kind.create(todo, "One")
    item = todo.task.create(title="x", **kind.joining("One"))
    todo.work_item.move(id=item.id, project="API")
    assert kind.of(api, item) == kind.nothing
    assert todo.task.list(**kind.joining("One")).total == 0


def test_a_milestones_progress_leaves_out_cancelled_work(todo):
    todo.milestone.create(name="Over", status="completed")
    todo.milestone.create(name="Beta", due_date="2027-04-01")
    first = todo.task.create(title="x", milestone="Beta", points=1, status="in_progress")
    todo.task.create(title="x", milestone="Beta", points=2, depends_on=[first.id])
    for status in ("done", "done", "cancelled"):
        todo.task.create(title="x", milestone="Beta", points=4, status=status)
    beta, over = todo.milestone.list().items
    found = beta.progress
    assert (found.total, found.done, found.in_progress, found.blocked, found.percent) == (5, 2, 1, 1, 50)
    assert (found.points, found.points_done, over.progress.percent) == (11, 8, 0)
    assert todo.milestone.list(status="Completed").items == (over,)


def test_release_notes_list_what_is_done_by_type(todo):
    todo.release.create(name="Spring", version="1.2", description="**Big.**")
    for kind, status in (("bug", "done"), ("story", "done"), ("task", "todo"), ("task", "cancelled")):
        todo.work_item.create(title=f"A {kind}", type=kind, status=status, release="1.2")
    assert todo.release.get(id="1.2").notes == (
        "# Spring\n\n**Big.**\n\n## Features\n\n- A story (WEB-2)\n\n## Fixes\n\n- A bug (WEB-1)\n"
    )


def test_titles_stay_text_in_release_notes(todo):
    lines = {
        "[a](b) <i> *c* `d`": r"\[a\](b) \<i\> \*c\* \`d\`",
        "# one": r"\# one",
        "- one": r"\- one",
        "1. one": r"1\. one",
        "2.": r"2\.",
        "1.5 times": "1.5 times",
    }
    todo.release.create(name="R")
    for title in lines:
        todo.task.create(title=title, status="done", release="R")
    assert todo.release.get(id="R").notes.splitlines()[4:] == [
        f"- {line} (WEB-{number})" for number, line in enumerate(lines.values(), 1)
    ]


def test_a_version_names_one_release_in_a_project(todo, api):
    todo.release.create(name="Spring", version="1.0")
    todo.release.create(name="Summer")
    with pytest.raises(ConflictError, match="Spring"):
        todo.release.update(id="Summer", version="1.0")
    assert todo.release.update(id="1.0", status="released").version == "1.0"
    assert api.release.create(name="Other", version="1.0").version == "1.0"


def test_the_enterprises_documents_apply_to_every_project(acme, todo, api):
    shared = todo.document.create(title="Style", project="none", kind="standard", body="Tabs.")
    item = todo.task.create(title="x", documents=["Style"])
    assert todo.work_item.move(id=item.id, project="API").documents == ("Style",)
    todo.member.update(id="bob", projects=["API"])
    bob = acme.connect("bob", scope="API")
    assert [each.body for each in bob.project.spec().standards] == ["Tabs."]
    with pytest.raises(ForbiddenError):
        bob.document.update(id=shared.id, body="Spaces.")
    todo.document.delete(id="Style")
    assert bob.task.get(id=item.id).documents == ()


def test_a_title_means_the_document_that_the_item_already_cites(todo):
    shared = todo.document.create(title="Style", project="none")
    item = todo.task.create(title="x", documents=["Style"])
    own = todo.document.create(title="Style")
    assert todo.document.get(id="Style").id == own.id
    todo.task.update(id=item.id, documents=item.documents)
    assert todo.task.list(documents=shared.id).total == 1
    assert todo.task.update(id=item.id, remove_documents=["Style"]).documents == ()


def test_the_spec_leaves_out_whole_texts_that_pass_its_budget(todo):
    todo.document.create(title="Style", kind="standard", body="s" * 20_000)
    todo.document.create(title="Long", kind="requirement", body="l" * 12_001)
    todo.document.create(title="Fits", kind="requirement", body="f" * 12_000)
    todo.document.create(title="Aside", body="n")
    spec = todo.project.spec()
    assert [each.body and len(each.body) for each in spec.standards + spec.requirements] == [
        *(20_000, None, 12_000)
    ]
    assert (spec.standard_count, spec.requirement_count) == (1, 2)
