"""API keys: an admin sees everyone's, and anyone else their own."""

from todo_engine import ApiKey
from todo_engine_web.choices import choices
from todo_engine_web.routing import action, page
from todo_engine_web.visit import Reply, Visit


@page("/admin/keys")
def keys(visit: Visit) -> Reply:
    return _page(visit)


@action("/admin/keys")
def create(visit: Visit) -> Reply:
    """The answer is the page itself, as a redirect would have to keep the key somewhere."""
    fields = visit.form.filled("name", "member", "expires_at", "read_only")
    projects = visit.form.all("projects") or None
    return _page(visit, visit.todo.api_key.create(projects=projects, **fields))


@action("/admin/keys/{id:str}/revoke")
def revoke(visit: Visit, id: str) -> Reply:
    return visit.back(f"Revoked {visit.todo.api_key.revoke(id=id).name}.")


def _page(visit: Visit, new: ApiKey | None = None) -> Reply:
    todo = visit.todo
    found = todo.api_key.list(limit=100, **visit.query.filled("cursor"))
    is_admin = visit.me.role == "admin"
    owners = choices(todo.member.list, kind=["person", "agent"], approved=True) if is_admin else ()
    return visit.render("admin/keys.html", found=found, owners=owners, new=new)
