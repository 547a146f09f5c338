"""Who may come in, and with what rights."""

from typing import Any

from todo_engine import InvalidError, Member
from todo_engine_web.accounts import find_account
from todo_engine_web.choices import choices
from todo_engine_web.routing import action, page
from todo_engine_web.visit import Reply, Visit


@page("/admin")
def front(visit: Visit) -> Reply:
    return visit.redirect("/admin/members" if visit.me.role == "admin" else "/admin/keys")


@page("/admin/members")
def members(visit: Visit) -> Reply:
    refused = visit.todo.member.refused().items
    found = visit.todo.member.list(limit=100, **visit.query.filled("cursor"))
    return visit.render("admin/members.html", refused=refused, found=found)


@page("/admin/members/{id:str}")
def member(visit: Visit, id: str) -> Reply:
    teams = choices(visit.todo.member.list, kind="team")
    return visit.render("admin/member.html", member=visit.todo.member.get(id=id), teams=teams)


@action("/admin/invite")
def invite(visit: Visit) -> Reply:
    # It takes an admin, and so keeps others from using up the server's allowance at GitHub.
    visit.todo.member.refused()
    account = find_account(visit.settings, visit.form["login"])
    name = visit.form["name"].strip() or account.login
    invited = visit.todo.member.create(name=name, github_id=account.id, **_rights(visit))
    return visit.back(f"{invited.name} can now sign in with GitHub.")


@action("/admin/teams")
def create_team(visit: Visit) -> Reply:
    return visit.back(f"Created {visit.todo.member.create(name=visit.form['name'], kind='team').name}.")


@action("/admin/approve")
def approve(visit: Visit) -> Reply:
    return visit.back(f"Approved {visit.todo.member.approve(name=visit.form['name']).name}.")


@action("/admin/members/{id:str}")
def update(visit: Visit, id: str) -> Reply:
    old = visit.todo.member.get(id=id)
    fields = visit.form.filled("name") | ({} if old.kind == "team" else _rights(visit))
    if login := visit.form["login"].strip():
        visit.todo.member.refused()
        fields["github_id"] = find_account(visit.settings, login).id
    with visit.todo.transaction() as todo:
        # The teams come first, as an admin may be giving up that role.
        for team, change in _team_changes(visit, old):
            todo.member.update(id=team, **change)
        saved = todo.member.update(id=old.id, **fields)
    return visit.redirect("/admin", f"Saved {saved.name}.")


@action("/admin/members/{id:str}/revoke")
def revoke(visit: Visit, id: str) -> Reply:
    return visit.back(f"{visit.todo.member.revoke(name=id).name} no longer has access.")


def _rights(visit: Visit) -> dict[str, Any]:
    if not (projects := visit.form.all("projects")):
        raise InvalidError("No project is chosen.", "Choose at least one.")
    return {"projects": projects, **visit.form.filled("role")}


def _team_changes(visit: Visit, member: Member) -> list[tuple[str, dict[str, Any]]]:
    before, after = set(member.teams), set(visit.form.all("teams"))
    return [
        (team, {"add_members" if team in after else "remove_members": [member.id]})
        for team in sorted(before ^ after)
    ]
