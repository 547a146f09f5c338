"""A valid call of every operation, for the tests that try each of them across a border."""

import uuid

from attrs import astuple, frozen

SECRET = "zanzibar"
# Arguments that name nothing in the store. Any other must be tried with something from across the border.
NAMES_NOTHING = {
    *("title", "description", "body", "note", "name", "key", "slug", "admin", "text", "metadata", "order"),
    *("labels", "add_labels", "remove_labels", "references", "add_references", "remove_references"),
    *("acceptance_criteria", "add_criteria", "remove_criteria", "check_criteria", "uncheck_criteria"),
    *(
        "criteria_met",
        "commit",
        "pull_request",
        "tech_stack",
        "aliases",
        "email",
        "avatar_url",
        "external_id",
    ),
    *("start_date", "due_date", "defer_until", "due_before", "updated_since", "since", "cursor"),
    *("goal", "expires_at", "end_date", "version", "query", "stage", "stages", "expected_revision"),
    *("scope", "correlation_id", "idempotency_key", "of_correlation", "of_session"),
}
# A plan reports all its problems in one error.
REFUSALS = {"plan_apply": ("not_found", "invalid")}
# Calls that are valid only after another.
AFTER = {"sprint_start": "sprint_close"}


def id_arguments(operation):
    """The arguments that take free text and are not known to name nothing."""
    schemas = {name: each.get("items", each) for name, each in operation.input_schema["properties"].items()}
    free = {
        name for name, each in schemas.items() if each["type"] in ("string", "object") and "enum" not in each
    }
    return free - NAMES_NOTHING


@frozen
class Names:
    """What a furnished project holds. `item` blocks `waiter`; both, and `other`, are under `parent`."""

    enterprise: str
    project: str
    member: str
    team: str
    api_key: str
    correlation: str
    parent: str
    item: str
    waiter: str
    other: str
    claimed: str
    deleted: str
    sprint: str
    running: str
    milestone: str
    release: str
    document: str

    @classmethod
    def made_up(cls, like=None):
        if like and len(like.item) == 36:
            return cls(*(str(uuid.uuid4()) for _ in astuple(like)))
        return cls(
            "no-such-enterprise",
            "NIL",
            "nobody",
            "no team",
            str(uuid.uuid4()),
            "no such call",
            *(f"NIL-{number}" for number in range(1, 7)),
            *(f"nil {n}" for n in range(5)),
        )

    def renamed(self, text, other):
        for ours, theirs in sorted(zip(astuple(self), astuple(other), strict=True), key=lambda p: -len(p[0])):
            text = text.replace(repr(ours), repr(theirs))
        return text


def furnish(acme, key, word="plain", *, by_uuid=False):
    admin = acme.connect(scope=None)
    if key != "WEB":
        admin.project.create(key=key, name=word, description=word)
    todo = acme.connect(scope=key)
    member = todo.member.create(name=f"user-{uuid.uuid4().hex[:8]}", projects=[key])
    team = todo.member.create(name=f"team-{uuid.uuid4().hex[:8]}", kind="team", projects=["WEB"])
    key_id = todo.api_key.create(member=member.name, projects=[key]).id
    todo.project.update(stages=[{"name": word, "status": "todo"}])
    sprint, running = (todo.sprint.create(name=f"{word} {name}") for name in ("sprint", "running"))
    todo.sprint.start(id=running.id)
    milestone = todo.milestone.create(name=f"{word} milestone", description=word)
    release = todo.release.create(name=f"{word} release", description=word)
    document = todo.document.create(title=f"{word} document", kind="requirement", body=word)
    parent = todo.work_item.create(title=word, type="epic")
    fields = {"title": word, "description": word, "labels": [word], "parent": parent.id, "stage": word}
    fields |= {
        "sprint": running.id,
        "milestone": milestone.id,
        "release": release.id,
        "documents": [document.id],
    }
    item = todo.task.create(**fields)
    waiter = todo.task.create(**fields, depends_on=[item.id])
    other, claimed, deleted = (todo.task.create(**fields) for _ in range(3))
    correlation = uuid.uuid4().hex
    acme.connect(member.name, scope=key).comment.add(
        id=item.id, body=f"{word} @carol", correlation_id=correlation
    )
    todo.task.claim(id=claimed.id)
    todo.task.delete(id=deleted.id)
    items = (each.uuid if by_uuid else each.id for each in (parent, item, waiter, other, claimed, deleted))
    plans = sprint, running, milestone, release
    if by_uuid:
        return Names(
            todo.enterprise.get().id,
            todo.project.get().id,
            member.id,
            team.id,
            key_id,
            correlation,
            *items,
            *(each.id for each in (*plans, document)),
        )
    return Names(
        acme.slug,
        key,
        member.name,
        team.name,
        key_id,
        correlation,
        *items,
        *(each.name for each in plans),
        document.title,
    )


def _fields(n):
    return {"parent": n.parent, "depends_on": [n.other], "assignee": n.member, **_planned(n)}


def _planned(n):
    return {"sprint": n.sprint, "milestone": n.milestone, "release": n.release, "documents": [n.document]}


def _subjects(n):
    return [
        {"id": n.parent},
        {"project": n.project},
        {"milestone": n.milestone},
        {"release": n.release},
        {"sprint": n.sprint},
    ]


def _plain(kind, field="name"):
    return {
        f"{kind}_create": lambda n: [{field: "New", "project": n.project}],
        f"{kind}_get": lambda n: [{"id": getattr(n, kind)}],
        f"{kind}_update": lambda n: [{"id": getattr(n, kind), field: "Renamed"}],
        f"{kind}_list": lambda n: [{}, {"project": n.project}],
        f"{kind}_delete": lambda n: [{"id": getattr(n, kind)}],
    }


def _filters(n):
    return [
        {},
        {"text": "plain", "full": True},
        {"text": SECRET},
        {"labels": SECRET},
        {"deleted": True},
        {"project": n.project, "parent": n.parent, "id": n.waiter, "depends_on": n.item},
        {"assignee": n.member, "creator": n.member, "claimed_by": n.member},
        _planned(n),
    ]


CALLS = {
    "task_create": lambda n: [{"title": "New", **_fields(n)}, {"title": "New", "project": n.project}],
    "task_get": lambda n: [{"id": n.item}],
    "task_update": lambda n: [
        {"id": n.item, "add_documents": [n.document], "remove_documents": [n.document]},
        {"id": n.item, **_fields(n)},
    ],
    "task_list": _filters,
    "task_delete": lambda n: [{"id": n.item}],
    "task_next": lambda n: [{}, {"claim": True}, {"labels": SECRET}, {"sprint": n.running}],
    "task_claim": lambda n: [{"id": n.item}],
    "task_release": lambda n: [{"id": n.claimed}],
    "task_complete": lambda n: [{"id": n.item}],
    "work_item_create": lambda n: CALLS["task_create"](n),
    "work_item_get": lambda n: [{"id": n.parent}, {"id": n.item}],
    "work_item_update": lambda n: CALLS["task_update"](n),
    "work_item_list": _filters,
    "work_item_move": lambda n: [
        {"id": n.item, "parent": n.other},
        {"id": n.item, "project": n.project},
        {"id": n.item, "before": n.other},
        {"id": n.item, "after": n.other},
    ],
    "work_item_delete": lambda n: [{"id": n.parent}],
    "work_item_restore": lambda n: [{"id": n.deleted}],
    "comment_add": lambda n: [{"id": n.item, "body": "Note"}],
    "comment_list": lambda n: [{"id": n.item}],
    "link_add": lambda n: [{"id": n.item, "target": n.other}],
    "link_remove": lambda n: [{"id": n.item, "target": n.waiter}],
    "change_list": lambda n: [{"limit": 100, "full": True}, {"id": n.item}, {"actor": n.member}],
    "scope_get": lambda n: [{}],
    "scope_set": lambda n: [{"scope_slug": n.enterprise}, {"scope_slug": n.item}, {"scope_slug": n.project}],
    "scope_search": lambda n: [{"query": "plain"}, {"query": SECRET}],
    "plan_get": lambda n: [{}, {"project": n.project}],
    "plan_apply": lambda n: [
        *({"items": [{"title": "New", name: value}], "name": "plan"} for name, value in _fields(n).items()),
        {"items": [{"title": "New"}], "project": n.project},
    ],
    "plan_schedule": _subjects,
    "plan_forecast": _subjects,
    "work_item_update_many": lambda n: [
        {"ids": [n.item], "add_documents": [n.document], "remove_documents": [n.document]},
        {"ids": [n.item], **_fields(n)},
    ],
    "change_undo": lambda n: [{"of_correlation": n.correlation, "actor": n.member}],
    **_plain("sprint"),
    "sprint_current": lambda n: [{}, {"project": n.project}],
    "sprint_close": lambda n: [{"id": n.running, "carry_to": n.sprint}],
    **_plain("milestone"),
    **_plain("release"),
    **_plain("document", "title"),
    "project_spec": lambda n: [{"id": n.project}],
    "project_report": lambda n: [{"id": n.project, "sprint": n.sprint}],
    "project_create": lambda n: [{"key": "NEW", "owner": n.member}],
    "project_get": lambda n: [{"id": n.project}],
    "project_update": lambda n: [{"id": n.project, "owner": n.member}],
    "project_list": lambda n: [{}],
    "member_create": lambda n: [
        {"name": "erin", "projects": [n.project], "kind": "team", "members": [n.member]}
    ],
    "member_get": lambda n: [{"id": n.member}],
    "member_update": lambda n: [
        {"id": n.team, "members": [n.member], "add_members": [n.member], "remove_members": [n.member]},
        {"id": n.member, "projects": [n.project]},
    ],
    "member_list": lambda n: [{}, {"project": n.project, "team": n.team}],
    "member_refused": lambda n: [{}],
    "member_inbox": lambda n: [{}],
    "member_ensure": lambda n: [{"external_id": "42", "projects": [n.project]}],
    "member_approve": lambda n: [{"name": "a-new-agent"}],
    "member_revoke": lambda n: [{"name": n.member}],
    "api_key_create": lambda n: [{"member": n.member, "projects": [n.project]}],
    "api_key_list": lambda n: [{}, {"member": n.member}],
    "api_key_revoke": lambda n: [{"id": n.api_key}],
    "enterprise_create": lambda n: [{"slug": "another"}],
    "enterprise_list": lambda n: [{}],
    "enterprise_get": lambda n: [{"id": n.enterprise}],
    "enterprise_update": lambda n: [{"id": n.enterprise, "name": "Renamed"}],
    "sprint_start": lambda n: [{"id": n.sprint}],
}
