"""Adding members and projects, and the contents of a new enterprise."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from todo_engine.domain.enterprises import EnterpriseRecord, enterprise_slug
from todo_engine.domain.errors import ConflictError, InvalidError, quoted
from todo_engine.domain.members import KNOWN_AGENTS, NAME_SPACE, RESERVED_NAMES, MemberRecord, name_key
from todo_engine.domain.projects import FOLDER_SPACE, ProjectRecord, key_for_name
from todo_engine.domain.query import equal
from todo_engine.domain.records import Alias, new_uuid
from todo_engine.runtime.keys import new_key
from todo_engine.runtime.ledger import Ledger, Stamp
from todo_engine.runtime.roster import Roster, new_token
from todo_engine.store.interface import ProjectStore


def save_member(
    ledger: Ledger, roster: Roster, old: MemberRecord | None, new: MemberRecord, action: str | None = None
) -> MemberRecord:
    before, after = old.lookup_names() if old else set(), new.lookup_names()
    for space, name in sorted(after - before):
        if space == NAME_SPACE and name in RESERVED_NAMES:
            raise InvalidError(
                f"{name!r} cannot name a member: filters use that word.", "Choose another name."
            )
        if (holder := roster.alias(space, name)) is not None:
            field = space.partition(".")[2] or "name"
            raise ConflictError(
                f"The {field} {quoted(name)} already belongs to the member {roster.member(holder).name!r}.",
                f"Choose another {field}, or change that member with member_update.",
            )
    for space, name in before - after:
        ledger.store.delete(Alias, equal("space", space), equal("name", name))
    for space, name in after - before:
        ledger.add(Alias(space=space, name=name, target=new.pk))
    return roster.save(old, new, action)


def project_for_folder(ledger: Ledger, roster: Roster, folder: Path, owner: int) -> int:
    """The project that belongs to a repository, made if it has none."""
    if (existing := roster.alias(FOLDER_SPACE, folder_name(folder))) is not None:
        return existing
    name = Path(folder_name(folder)).name.removesuffix(".git") or "Project"
    key = key_for_name(name, {project.key for project in roster.projects.values()})
    project = roster.save(None, ProjectRecord(**ledger.identity(), key=key, name=name, owner=owner))
    ledger.add(Alias(space=FOLDER_SPACE, name=folder_name(folder), target=project.pk))
    return project.pk


def folder_name(folder: Path) -> str:
    """A path as text that a store can hold, even where its bytes are not UTF-8."""
    return str(folder).encode(errors="backslashreplace").decode()


def found_enterprise(
    store: ProjectStore,
    *,
    slug: str,
    name: str | None,
    admin: str,
    now: datetime,
    stamp: Callable[[int], Stamp],
) -> EnterpriseRecord:
    """A new enterprise with its admin. The first in an embedded store also approves the IDE agents."""
    slug = enterprise_slug(slug)
    identity: dict[str, Any] = {"pk": 0, "uuid": new_uuid(), "created_at": now, "updated_at": now}
    record = EnterpriseRecord(
        **identity, slug=slug, name=name or slug, roster_token=new_token(), signing_secret=new_key("")
    )
    with store.found(record) as (transaction, is_first):
        ledger = Ledger(transaction, now)
        roster = Roster(ledger, {})
        founder = MemberRecord(**ledger.identity(), name=admin, role="admin")
        ledger.stamp = stamp(founder.pk)
        ledger.journal("created", record.KIND, slug, {}, {"slug": slug, "name": record.name})
        save_member(ledger, roster, None, founder)
        for agent, aliases in KNOWN_AGENTS.items() if is_first and store.embedded else ():
            # An OS user may be called zed.
            if name_key(admin) not in map(name_key, (agent, *aliases)):
                member = MemberRecord(**ledger.identity(), name=agent, aliases=aliases, kind="agent")
                save_member(ledger, roster, None, member)
        ledger.finish()
        return ledger.enterprise
