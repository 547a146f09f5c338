import csv
import io

from tests.support.acme import Acme
from todo_engine_importers import import_path
from todo_engine_importers.writers import export, pages


def exported(todo, format, **options):
    export(todo, (stream := io.BytesIO()).write, format=format, **options)
    return stream.getvalue()


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_no_cell_is_a_formula(todo):
    texts = [f"{start}1+1" for start in "=+-@\t\r"]
    for text in texts:
        todo.task.create(title="=A1", description=text)
    data = exported(todo, "csv")
    assert data.startswith(b"\xef\xbb\xbfID,Title")
    assert [(row["Title"], row["Description"]) for row in rows(data)] == [("'=A1", f"'{t}") for t in texts]


def test_every_page_of_every_project_is_written_whatever_the_scope(acme, todo, monkeypatch):
    monkeypatch.setattr(pages, "PAGE", 1)
    todo.project.create(key="APP", name="App")
    for key in ("WEB", "APP", "WEB"):
        todo.task.create(title="One", scope=key)
    narrow = acme.connect(scope="WEB-1")
    assert [row["ID"] for row in rows(exported(narrow, "csv"))] == ["APP-1", "WEB-1", "WEB-2"]
    assert [row["ID"] for row in rows(exported(narrow, "csv", project="app"))] == ["APP-1"]


def test_our_csv_reads_back(todo, engine, tmp_path):
    todo.sprint.create(name="Week 1")
    todo.milestone.create(name="Beta")
    todo.release.create(name="Spring")
    todo.project.update(stages=[{"name": "QA", "status": "in_review"}])
    epic = todo.work_item.create(title="Café, 支付", type="epic", priority="critical")
    first = todo.task.create(title="=SUM(A1)", parent=epic.id, description='- one\n- "two"', stage="QA")
    second = todo.task.create(title="Ship", type="bug", status="cancelled")
    todo.task.create(
        title="Announce",
        depends_on=[first.id, second.id],
        labels=["needs review", "web"],
        assignee="bob",
        points=3,
        estimate_hours=1.5,
        start_date="2031-03-01",
        due_date="2031-03-04",
        defer_until="2031-02-01",
        sprint="Week 1",
        milestone="Beta",
        release="Spring",
        acceptance_criteria=[{"text": "Sent, twice", "checked": True}, {"text": "Read"}],
        references=[{"kind": "url", "value": "https://example.com/a"}],
    )
    (path := tmp_path / "web.csv").write_bytes(exported(todo, "csv"))
    other = Acme.create(engine).connect()
    assert import_path(other, path).warnings == ()
    assert rows(exported(other, "csv")) == rows(path.read_bytes())


def test_the_outline_nests_items_and_keeps_titles_as_text(todo):
    epic = todo.work_item.create(title="Checkout", type="epic")
    first = todo.task.create(title="<b>[a](b)</b> *c* `d`", parent=epic.id, priority="high")
    todo.task.create(title="Ship", depends_on=[first.id], assignee="bob")
    todo.task.create(title="Plan", status="done")
    assert exported(todo, "markdown").decode().splitlines() == [
        "# Web shop (WEB)",
        "",
        "- [ ] **WEB-1** Checkout (epic)",
        r"  - [ ] **WEB-2** \<b\>\[a\](b)\</b\> \*c\* \`d\` (high priority)",
        "- [ ] **WEB-3** Ship (assigned to bob; after WEB-2)",
        "- [x] **WEB-4** Plan",
    ]
