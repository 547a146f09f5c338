import pytest

from todo_engine import ConflictError, ForbiddenError, InvalidError, NotFoundError, UnauthorizedError


def test_no_two_members_share_a_name_or_alias_in_any_case(todo):
    with pytest.raises(ConflictError, match="belongs to the member 'cursor'"):
        todo.member.create(name="carol", aliases=["Cursor-VSCode"])
    with pytest.raises(InvalidError, match="filters use that word"):
        todo.member.create(name="Me")


def test_a_renamed_member_keeps_its_work_and_frees_its_name(todo):
    task = todo.task.create(title="Bob's", assignee="bob")
    todo.member.update(id="bob", name="robert")
    assert todo.task.get(id=task.id).assignee == "robert"
    with pytest.raises(NotFoundError):
        todo.member.get(id="bob")


def test_ensure_maps_an_apps_user_to_one_member_and_never_to_a_namesake(todo):
    first = todo.member.ensure(external_id="7", name="Alice")
    assert (first.name, first.role) == ("Alice (7)", "member")
    before = todo.change.list(scope=todo.scope.get().enterprise).cursor
    assert todo.member.ensure(external_id="7", name="Alice") == first
    assert todo.change.list(scope=todo.scope.get().enterprise).cursor == before
    assert todo.member.ensure(external_id="7", name="Alicia", role="viewer").id == first.id


def test_ensure_does_not_bring_back_a_revoked_member(acme, todo):
    member = todo.member.ensure(external_id="7")
    todo.member.revoke(name=member.id)
    todo.member.ensure(external_id="7")
    with pytest.raises(UnauthorizedError):
        acme.connect(member.id)
    assert [each.name for each in todo.member.list(approved=False).items] == ["7"]


def test_an_agent_cannot_use_its_persons_admin_role(agent):
    with pytest.raises(ForbiddenError, match="cursor for alice has the member role"):
        agent.member.approve(name="friend")


def test_an_agent_sees_only_the_projects_of_its_person(acme, todo):
    todo.project.create(key="API")
    todo.member.update(id="bob", projects=["API"])
    agent = acme.connect("cursor", scope=None, acting_for="bob")
    assert [each.key for each in agent.project.list().items] == ["API"]
    todo.member.update(id="bob", projects=["*"])
    assert agent.project.list().total == 2


def test_an_admin_of_some_projects_cannot_grant_more(acme, todo):
    todo.member.update(id="bob", role="admin", projects=["WEB"])
    bob = acme.connect("bob")
    assert bob.member.create(name="carol").projects == ("WEB",)
    for call in ({"id": "bob", "projects": ["*"]}, {"id": "alice", "role": "viewer", "projects": ["WEB"]}):
        with pytest.raises(ForbiddenError):
            bob.member.update(**call)


def test_the_last_admin_stays(todo):
    with pytest.raises(ConflictError, match="last admin"):
        todo.member.revoke(name="alice")
    todo.member.update(id="bob", role="admin")
    assert todo.member.update(id="alice", role="member").role == "member"


def test_a_project_has_a_checked_key_and_counts_by_status(todo):
    with pytest.raises(InvalidError, match="not a valid project key"):
        todo.project.create(key="my-app")
    with pytest.raises(ConflictError, match="already exists"):
        todo.project.create(key="web")
    todo.task.create(title="Open")
    todo.task.create(title="Done", status="done")
    project = todo.project.update(owner="bob")
    assert (project.owner, project.item_count, project.open_count, project.counts["done"]) == ("bob", 2, 1, 1)


def test_an_enterprise_is_renamed_and_its_slug_is_not_taken_twice(acme, todo):
    assert (
        todo.enterprise.update(name="Acme Ltd").name == todo.enterprise.get(id=acme.slug).name == "Acme Ltd"
    )
    with pytest.raises(ConflictError, match="already exists"):
        todo.enterprise.create(slug=acme.slug)
    made = todo.enterprise.create(slug=f"{acme.slug}-2")
    assert todo.enterprise.list(cursor=acme.slug).items == (made,)


def test_renaming_yourself_does_not_lock_you_out(acme, todo):
    todo.member.update(id="me", name="Ada")
    assert acme.connect(None).scope.get().actor == "Ada"


def test_an_empty_list_of_projects_grants_none(todo):
    assert todo.member.update(id="bob", projects="").projects == ()


def test_operations_on_enterprises_need_an_admin_of_every_project(engine, acme, todo):
    todo.enterprise.create(slug=f"{acme.slug}-2")
    name = todo.member.create(name=f"limited-{acme.slug}", role="admin", projects=["WEB"]).name
    for limited in (acme.connect(name), engine.connect(actor=name)):
        with pytest.raises(ForbiddenError, match="every project"):
            limited.enterprise.list()
    with pytest.raises(ForbiddenError, match="every project"):
        acme.connect(name).enterprise.update(name="Mine")
