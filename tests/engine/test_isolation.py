"""Tries every operation across the borders: another enterprise, a hidden project, and a viewer's role."""

import json
import logging
import re

import pytest

from tests.support.acme import Acme
from tests.support.borders import AFTER, CALLS, REFUSALS, SECRET, Names, furnish, id_arguments
from todo_engine import CATALOG, RESOURCES, ForbiddenError, NotFoundError, TodoEngineError, as_json

# The nearest choice depends on how a name is spelt, and not on whether it exists.
GUESS = re.compile(r"Did you mean '[^']*'\? ")


def test_every_operation_and_every_argument_that_names_something_is_covered():
    assert set(CALLS) == set(CATALOG)
    for name, operation in CATALOG.items():
        tried = {argument for call in CALLS[name](Names.made_up()) for argument in call}
        assert id_arguments(operation) <= tried, name


def outcome(todo, name, arguments):
    """What a call gives, with nothing of it kept."""

    class UndoError(Exception):
        pass

    try:
        with todo.transaction():
            if name in AFTER:
                todo.call(AFTER[name])
            raise UndoError(as_json(todo.call(name, arguments)))
    except UndoError as result:
        return result.args[0]
    except TodoEngineError as error:
        return error.as_json()


def crossings(name, own, far, *, members):
    """Each valid call with one argument swapped for a far one, and for one that does not exist at all."""
    absent = Names.made_up(like=far)
    for ours, theirs, nobodys in zip(*(CALLS[name](names) for names in (own, far, absent)), strict=True):
        for argument, value in theirs.items():
            names_member = any(
                each in str(value) for each in (far.member, far.team, far.api_key, far.enterprise)
            )
            if value != ours[argument] and (members or not names_member):
                yield ours | {argument: value}, ours | {argument: nobodys[argument]}, far, absent
        if "scope" in CATALOG[name].fields.shapes:
            yield ours | {"scope": far.item}, ours | {"scope": absent.item}, far, absent


def assert_as_if_absent(todo, name, own, far, *, members):
    tried = 0
    for across, missing, far_names, absent in crossings(name, own, far, members=members):
        seen, expected = (GUESS.sub("", json.dumps(outcome(todo, name, call))) for call in (across, missing))
        assert json.loads(seen).get("code") in REFUSALS.get(name, ("not_found", "forbidden")), (
            name,
            across,
            seen,
        )
        assert far_names.renamed(seen, absent) == expected, (name, across)
        tried += 1
    return tried


ACROSS_ENTERPRISES = [name for name, operation in CATALOG.items() if not operation.direct_only]


@pytest.mark.parametrize("by_uuid", [False, True])
def test_another_enterprises_ids_are_not_found(engine, acme, by_uuid):
    other = Acme.create(engine)
    own, far = furnish(acme, "WEB"), furnish(other, "FAR", SECRET, by_uuid=by_uuid)
    before = other.connect(scope=None).change.list().cursor
    todo = acme.connect()
    for name in ACROSS_ENTERPRISES:
        assert assert_as_if_absent(todo, name, own, far, members=True), name
    assert other.connect(scope=None).change.list().cursor == before


@pytest.mark.parametrize("by_uuid", [False, True])
def test_a_hidden_projects_ids_are_not_found(acme, by_uuid):
    own, far = furnish(acme, "WEB"), furnish(acme, "FAR", SECRET, by_uuid=by_uuid)
    acme.connect().member.create(name="carol", role="admin", projects=["WEB"])
    todo = acme.connect("carol")
    for name in ACROSS_ENTERPRISES:
        assert assert_as_if_absent(todo, name, own, far, members=False), name


def test_no_result_shows_a_trace_of_what_is_hidden(engine, acme):
    furnish(Acme.create(engine), "FAR", SECRET)
    own, far = furnish(acme, "WEB"), furnish(acme, "FAR", SECRET)
    admin = acme.connect()
    admin.member.create(name="carol", role="admin", projects=["WEB"])
    admin.member.create(name="dave", projects=["WEB", "FAR"])
    admin.link.add(id=far.item, target=own.waiter)
    admin.link.add(id=own.item, target=far.waiter)
    admin.link.add(id=far.other, target=own.item, type="relates")
    admin.work_item.move(id=admin.task.create(title="Came over", parent=far.parent).id, project="WEB")
    admin.work_item.move(id=admin.task.create(title="Went away").id, project="FAR")
    admin.task.update(id=far.waiter, priority="critical")
    admin.task.complete(id=far.item, correlation_id=SECRET)
    admin.task.update(id=far.item, status="todo")
    for scope in ("WEB", None):
        todo = acme.connect("carol", scope=scope)
        results = [outcome(todo, name, call) for name in ACROSS_ENTERPRISES for call in CALLS[name](own)]
        results += [outcome(todo, "change_list", {"limit": 100, "newest_first": True, "full": True})]
        results += [outcome(todo, "work_item_get", {"id": own.waiter})]
        results += [outcome(todo, "link_add", {"id": own.waiter, "target": own.item})]
        for resource in RESOURCES:
            if resource.is_concrete and scope:
                results.append(todo.read(resource.uri))
        for result in map(json.dumps, results):
            assert "FAR" not in result
            assert SECRET not in result
        assert todo.work_item.list().total == acme.connect().work_item.list().total


def test_the_calls_are_valid_for_an_admin(acme):
    own, todo = furnish(acme, "WEB"), acme.connect()
    for name in ACROSS_ENTERPRISES:
        for call in CALLS[name](own):
            assert "code" not in outcome(todo, name, call), (name, call, outcome(todo, name, call))


@pytest.mark.parametrize("identity", [{"actor": "vera"}, {"actor": "cursor", "acting_for": "vera"}])
def test_a_viewer_reads_and_cannot_write(acme, identity):
    own = furnish(acme, "WEB")
    acme.connect().member.create(name="vera", role="viewer")
    todo = acme.connect(**identity)
    before = todo.change.list(scope=acme.slug).cursor
    for name, operation in CATALOG.items():
        for call in CALLS[name](own):
            if operation.is_write(call) or operation.role == "admin" or (name == "api_key_list" and call):
                with pytest.raises(ForbiddenError, match=r"role|admin"):
                    todo.call(name, call)
            else:
                assert "code" not in outcome(acme.connect(**identity), name, call), name
    assert todo.change.list(scope=acme.slug).cursor == before


def test_a_hidden_prerequisite_still_blocks(acme):
    own, far = furnish(acme, "WEB"), furnish(acme, "FAR", SECRET)
    admin = acme.connect()
    admin.member.create(name="carol", projects=["WEB"])
    admin.link.add(id=far.item, target=own.item)
    carol = acme.connect("carol")
    assert as_json(carol.task.get(id=own.item).blocked_by) == [
        {"id": None, "title": "An item that you cannot see", "status": None, "hidden": True}
    ]
    assert carol.task.update(id=own.item, depends_on=[]).blocked


def test_an_attempt_on_a_hidden_item_is_logged(acme, caplog):
    far = furnish(acme, "FAR", SECRET)
    acme.connect().member.create(name="carol", projects=["WEB"])
    with caplog.at_level(logging.WARNING, "todo_engine"), pytest.raises(NotFoundError):
        acme.connect("carol").task.get(id=far.item)
    assert far.item in caplog.text
