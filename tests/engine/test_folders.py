"""The default scope: the variable, then the pin file, then the repository's own project."""

import subprocess

import pytest

from tests.support.acme import Acme, open_engine
from todo_engine import PIN_FILE, InvalidError, NotFoundError


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/todo.db"


def project_at(url, folder):
    folder.mkdir(parents=True, exist_ok=True)
    with open_engine(url, project_root=folder) as engine:
        return engine.connect().scope.get().project


def git(folder, *arguments):
    folder.mkdir(parents=True, exist_ok=True)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def test_subfolders_and_worktrees_of_a_repository_share_a_project(url, tmp_path):
    repository = tmp_path / "web-shop"
    git(repository, "init")
    git(repository, "commit", "--allow-empty", "-m", "Start")
    git(repository, "worktree", "add", tmp_path / "feature")
    folders = (tmp_path / "feature", repository, repository / "src" / "deep")
    assert [project_at(url, folder) for folder in folders] == ["WS"] * 3


def test_two_folders_with_one_name_do_not_share(url, tmp_path):
    assert [project_at(url, tmp_path / owner / "api") for owner in "aba"] == ["API", "API2", "API"]


def test_the_root_and_the_home_folder_get_no_project(url, own_home, tmp_path):
    git(own_home, "init")
    assert project_at(url, own_home) is None
    assert project_at(url, tmp_path / "/") is None
    assert project_at(url, own_home / "notes") == "NOTES"


def test_a_project_is_made_only_by_a_call_that_uses_the_scope(url, tmp_path):
    with open_engine(url, project_root=tmp_path) as engine:
        todo = engine.connect()
        assert todo.project.list().total == 0
        with pytest.raises(RuntimeError), todo.transaction():
            raise RuntimeError
        assert todo.task.create(title="First").project == todo.project.list().items[0].key


def test_postgres_makes_no_project_for_a_folder(empty_postgres_url, tmp_path):
    with open_engine(empty_postgres_url) as engine:
        Acme.create(engine)
    assert project_at(empty_postgres_url, tmp_path / "api") is None


@pytest.fixture
def pinned(url, tmp_path):
    with open_engine(url) as engine:
        Acme.create(engine, "other")
        project = Acme.create(engine, "acme").connect().project.get()
    folder = tmp_path / "checkout"
    folder.mkdir()
    (folder / PIN_FILE).write_text(f'scope = "acme/WEB"\nproject_id = "{project.id}"\n')
    return folder


def test_a_pin_holds_at_and_below_its_folder_unless_the_variable_is_set(url, pinned, monkeypatch):
    assert project_at(url, pinned / "src") == "WEB"
    monkeypatch.setenv("TODO_ENGINE_SCOPE", "other")
    assert project_at(url, pinned) is None


def test_a_pin_saved_with_a_bom_and_crlf_reads_the_same(url, pinned):
    file = pinned / PIN_FILE
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert project_at(url, pinned) == "WEB"


def test_nothing_lands_in_a_namesake_of_the_pinned_project(pinned, tmp_path):
    another_store = f"sqlite:///{tmp_path}/another.db"
    with open_engine(another_store) as engine:
        Acme.create(engine, "acme")
    with pytest.raises(NotFoundError, match=r"(?s)does not have.*TODO_ENGINE_DATABASE_URL.*init"):
        project_at(another_store, pinned)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scope = acme", "cannot be read"),
        ('database_url = "x"\nscope = "acme"', "unknown key, 'database_url'"),
        ("", "needs a line"),
        ('scope = "acme/WEB"\nproject_id = "7"', "not a UUID"),
    ],
)
def test_a_faulty_pin_names_its_cause(url, pinned, text, cause):
    (pinned / PIN_FILE).write_text(text)
    with pytest.raises(InvalidError, match=cause):
        project_at(url, pinned)


def test_a_missing_project_root_is_named(url, tmp_path):
    with (
        open_engine(url, project_root=tmp_path / "gone") as engine,
        pytest.raises(InvalidError, match="gone"),
    ):
        engine.connect().task.list()
