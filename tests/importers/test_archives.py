"""A tracker's folder or file that comes packed."""

import os
import shutil
import tempfile

import pytest

from tests.support.backlogs import BACKLOG_MD, titles
from todo_engine import InvalidError
from todo_engine_importers import import_path, read_source

pytestmark = pytest.mark.parametrize("store_kind", ["sqlite"])


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_a_packed_folder_is_imported_and_leaves_nothing_behind(todo, saved, tmp_path, monkeypatch, kind):
    for name, text in BACKLOG_MD.items():
        saved(f"repository/{name}", text)
    archive = shutil.make_archive(tmp_path / "backlog", kind, tmp_path / "repository")
    (spool := tmp_path / "spool").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spool))
    assert import_path(todo, archive).format == read_source(archive).format == "backlogmd"
    assert (titles(todo), list(spool.iterdir())) == (["Pay", "Ship"], [])


def test_an_older_archive_overwrites_nothing(todo, saved, tmp_path):
    for priority, saved_at in (("high", 1_700_000_000), ("low", 1_600_000_000)):
        folder = saved("packed/list.csv", f"ID,Title,Priority\n1,Pay,{priority}\n").parent
        archive = shutil.make_archive(tmp_path / "list", "zip", folder)
        os.utime(archive, (saved_at, saved_at))
        import_path(todo, archive)
    assert [row.priority for row in todo.work_item.list().items] == ["high"]


def test_a_cut_archive_is_refused(todo, saved):
    with pytest.raises(InvalidError, match="The archive cannot be unpacked"):
        import_path(todo, saved("backlog.tar.gz", b"\x1f\x8b\x08\0"))
