import io
import json
import os
import tarfile
import tempfile
import threading
import zipfile
from pathlib import Path

import httpx2
import pytest

from tests.cli.conftest import cli
from tests.rest.client import API
from tests.support.backlogs import BACKLOG_MD, BEADS, titles
from todo_engine import LARGEST_REQUEST, UnavailableError
from todo_engine_importers import archives
from todo_engine_rest import transfers

__all__ = ["cli"]
on_sqlite = pytest.mark.parametrize("store_kind", ["sqlite"])


@pytest.fixture(autouse=True)
def spool(tmp_path, monkeypatch, engine):
    (folder := tmp_path / "spool").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def bearer(key):
    return {"Authorization": f"Bearer {key.key}"}


@pytest.fixture
def upload(http, bearer):
    def upload(content, filename="issues.jsonl", headers=bearer, **query):
        query = {"filename": filename, **query}
        return http.post(f"{API}/imports", params=query, content=content, headers=headers)

    return upload


@pytest.fixture
def remote(cli, http, key, monkeypatch):
    monkeypatch.setenv("TODO_ENGINE_URL", str(http.base_url))
    monkeypatch.setenv("TODO_ENGINE_API_KEY", key.key)
    return cli


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            (entry := tarfile.TarInfo(name)).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return stream.getvalue()


def test_an_upload_imports_and_can_be_undone(upload, todo, spool):
    assert upload(BEADS, dry_run="true").json()["created"] == 2
    assert titles(todo) == []
    response = upload(BEADS, project="WEB")
    assert titles(todo) == ["Index products", "Search box"]
    assert list(spool.iterdir()) == []
    todo.change.undo(of_correlation=response.headers["x-correlation-id"])
    assert titles(todo) == []


@on_sqlite
def test_an_upload_has_its_own_limit_which_comes_after_the_key(upload, monkeypatch):
    assert upload(BEADS + (b" " * 4095 + b"\n") * (LARGEST_REQUEST // 4096)).json()["created"] == 2
    monkeypatch.setattr(transfers, "LARGEST_UPLOAD", 100)
    assert upload(BEADS, headers={"Authorization": "Bearer wrong"}).status_code == 401
    for content in (BEADS, iter([BEADS])):
        assert "limit of 100 bytes" in upload(content).json()["message"]


@on_sqlite
def test_a_bad_upload_is_refused_without_the_servers_paths(upload, spool, todo):
    cases = [(BEADS[:-30], {}), (b"", {}), (b"PK\3\4 cut", {"filename": "a.zip"})]
    cases += [
        (BEADS, {name: ".."}) for name in ("filename", "split", "date_order", "format", "encoding", "x")
    ]
    for content, query in cases:
        response = upload(content, **query)
        assert response.status_code == 400, query
        assert str(spool) not in response.text
    assert titles(todo) == []
    assert list(spool.iterdir()) == []


@on_sqlite
def test_a_viewer_exports_only_projects_and_imports_nothing(http, upload, todo):
    todo.member.update(id="bob", role="viewer")
    bob = {"Authorization": f"Bearer {todo.api_key.create(member='bob').key}"}
    assert upload(BEADS, headers=bob).status_code == 403
    assert http.get(f"{API}/export", headers=bob).status_code == 403
    assert http.get(f"{API}/export?project=WEB", headers=bob).status_code == 200
    assert http.get(f"{API}/export?project=NOPE&format=csv", headers=bob).status_code == 404
    assert http.get(f"{API}/export?format=pdf", headers=bob).status_code == 400
    assert http.get(f"{API}/export").status_code == 401


@on_sqlite
@pytest.mark.parametrize(("name", "pack"), [("backlog.zip", zipped), ("backlog.tar.gz", tarred)])
def test_a_folder_comes_as_an_archive_that_cannot_write_elsewhere(
    upload, todo, spool, name, pack, monkeypatch
):
    assert upload(pack(BACKLOG_MD), name).json()["created"] == 2
    assert titles(todo) == ["Pay", "Ship"]
    for outside in ("../../out.md", f"{spool}/out.md"):
        assert upload(pack(BACKLOG_MD | {outside: "x"}), name).status_code == 400
    assert list(spool.parent.rglob("out.md")) == []
    for limit, most in (
        ("MOST_ENTRIES", 2),
        ("LARGEST_FILE", 50_000),
        ("LARGEST_LISTING", 100),
        ("DEEPEST", 2),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(archives, limit, most)
            assert f"limit of {most:,}" in upload(pack(BACKLOG_MD | {"a": "0" * 99_999}), name).text


@on_sqlite
def test_an_archive_with_a_link_is_refused(upload):
    link = tarfile.TarInfo("backlog/tasks/task-1.md")
    link.type, link.linkname = tarfile.SYMTYPE, "elsewhere.md"
    assert "is a link" in upload(link.tobuf() + bytes(1024), "backlog.tar").json()["message"]


@on_sqlite
def test_an_export_starts_before_it_ends_and_a_failure_breaks_it(http, bearer, remote, monkeypatch):
    received = threading.Event()

    def export(todo, write, **_):
        write(b"x" * 1_000_000)
        assert received.wait(10)
        raise UnavailableError("The database is away.")

    monkeypatch.setattr(transfers, "export", export)
    with http.stream("GET", f"{API}/export", headers=bearer) as response:
        pieces = response.iter_bytes()
        assert next(pieces).startswith(b"x")
        received.set()
        with pytest.raises(httpx2.RemoteProtocolError):
            list(pieces)
    remote.refused("export -o all.jsonl")
    assert not Path("all.jsonl").exists()


def test_the_command_line_imports_and_exports_through_a_server(remote, todo):
    for name, text in (BACKLOG_MD | {"issues.jsonl": BEADS.decode()}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    assert remote.json("import backlog --dry-run --project WEB")["dry_run"] is True
    assert remote.json("import backlog")["created"] == 2
    assert "To undo it" in remote.ok("import issues.jsonl").out
    assert titles(todo) == ["Index products", "Pay", "Search box", "Ship"]
    assert "cannot be read" in remote.refused("import nowhere.csv")
    assert json.loads(remote.ok("export").out.splitlines()[-1])["record"] == "end"
    assert "Search box" in remote.ok("export --format markdown --project WEB").out


@on_sqlite
def test_an_older_file_that_is_uploaded_later_overwrites_nothing(remote, todo):
    for priority, saved_at in (("high", 1_700_000_000), ("low", 1_600_000_000)):
        Path("list.csv").write_text(f"ID,Title,Priority\n1,Pay,{priority}\n")
        os.utime("list.csv", (saved_at, saved_at))
        remote.ok("import list.csv")
    assert [each.priority for each in todo.task.list().items] == ["high"]


@on_sqlite
def test_both_routes_are_in_the_document(http):
    paths = http.get(f"{API}/openapi.json").json()["paths"]
    query = {each.get("name"): each for each in paths[f"{API}/imports"]["post"]["parameters"]}
    assert query["filename"]["required"]
    assert query["date_order"]["schema"]["enum"] == ["dmy", "mdy"]
    assert len(paths[f"{API}/export"]["get"]["responses"]["200"]["content"]) == 3
    assert 'id="import"' in http.get(f"{API}/docs").text
