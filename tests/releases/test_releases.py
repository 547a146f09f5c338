"""Today's code opens what each release stored, and imports what it exported."""

import pytest

from tests.releases import building, filling
from tests.releases.commits import RELEASED

# The last commit stands for the next release, which keeps the way of building one in working order.
COMMITS = RELEASED | {"unreleased": "HEAD"}


@pytest.fixture(scope="module", params=COMMITS)
def old_engine(request, tmp_path_factory):
    if not (building.ROOT / ".git").exists():
        pytest.skip("Releases come from git, and this is not a clone.")
    folder = tmp_path_factory.mktemp("release")
    building.unpack_engine(COMMITS[request.param], folder)
    return folder


def narrowed(new, old):
    """`new` without the fields that `old` did not have yet."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {name: narrowed(value, old[name]) for name, value in new.items() if name in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(narrowed, new, old, strict=True))
    return new


def assert_whole_and_usable(engine, answers):
    todo = filling.admin_of(engine)
    assert narrowed(filling.answers(todo), answers) == answers
    assert todo.task.get(id="WEB-4").description == filling.TEXT
    assert engine.doctor().findings == ()

    assert list(filling.apply_plan(todo).ids.values()) == ["WEB-1", "WEB-2", "WEB-3", "WEB-4"]
    assert [each.id for each in todo.task.complete(id="WEB-3").unblocked] == ["WEB-4"]
    todo.change.undo(of_correlation="deleting")
    assert todo.task.get(id="WEB-7").title == "Deleted"
    assert todo.task.create(title="New").id == "WEB-8"
    assert engine.doctor().findings == ()


def test_a_releases_store_and_its_export_are_whole_today(
    old_engine, empty_url, store_kind, request, tmp_path
):
    export = tmp_path / "export.jsonl"
    built = building.build(old_engine, empty_url, export)

    with filling.open_engine(empty_url) as engine:
        engine.upgrade()
        agent = engine.authenticate(built["api_key"], built["context_key"])
        assert [each.id for each in agent.scope.get().claims] == ["WEB-3"]
        assert filling.admin_of(engine).task.create(**filling.REPEATED).id == "WEB-5"
        assert_whole_and_usable(engine, built["answers"])

    other = (
        request.getfixturevalue("empty_postgres_url")
        if store_kind == "sqlite"
        else f"sqlite:///{tmp_path}/new.db"
    )
    with filling.open_engine(other) as engine, export.open("rb") as lines:
        engine.connect().transfer.load_export(lines=lines)
        assert_whole_and_usable(engine, built["answers"])
