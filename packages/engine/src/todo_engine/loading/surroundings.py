"""Makes what imported items need around them: projects, people, stages, sprints and the like."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec

from todo_engine.domain.errors import ForbiddenError, InvalidError, quoted
from todo_engine.domain.items import LIVE
from todo_engine.domain.members import RESERVED_NAMES, MemberRecord, name_key
from todo_engine.domain.planning import CURRENT, PLAIN_KINDS, PlainRecord, SprintRecord
from todo_engine.domain.projects import KEY_PATTERN, ProjectRecord, Stage, key_for_name
from todo_engine.domain.query import equal
from todo_engine.domain.records import Entity, evolve
from todo_engine.domain.values import FINISHED, Status
from todo_engine.loading.entries import Entry, PastComment
from todo_engine.loading.sources import Person, Source, SourceComment, SourceProject
from todo_engine.loading.tidying import LONGEST_NAME, clean, in_utc, parts_of
from todo_engine.runtime.arguments import read_json
from todo_engine.runtime.enrolment import save_member
from todo_engine.runtime.work import Work
from todo_engine.workflow.plain import save_plain

MOST_STAGES = 50
OVER = {"sprint": "completed", "milestone": "completed", "release": "released"}


class Surroundings:
    def __init__(self, work: Work, source: Source) -> None:
        self._work, self._source = work, source
        self._people: dict[Person, str] = {}
        self._projects: dict[str, ProjectRecord] = {}
        self._stage_names: dict[tuple[int, str | None, Status], str | None] = {}
        self._stages: dict[int, dict[str, Stage]] = {}
        # For each project here, what the source says of the one whose items go into it.
        self._described: dict[int, list[SourceProject]] = defaultdict(list)

    def project(self, name: str) -> ProjectRecord:
        """The project with the source's key or name, made if there is none."""
        work = self._work
        if name not in self._projects:
            described = self._source.projects.get(name, SourceProject())
            key = name.strip().upper()
            project = work.roster.project_named(described.uuid or "") or work.roster.project_named(key)
            project = project or next(
                (each for each in work.projects if name_key(each.name) == name_key(name)), None
            )
            if project is None or not work.identity.sees(project.pk):
                if work.identity.projects is not None:
                    raise ForbiddenError(
                        f"The file has the project {quoted(name)}, which you cannot make.",
                        "Name one of yours in `project`.",
                    )
                if not re.fullmatch(KEY_PATTERN, key):
                    key = key_for_name(name, {each.key for each in work.projects})
                identity = work.ledger.identity() | ({"uuid": described.uuid} if described.uuid else {})
                values = {
                    "name": _name(name),
                    **described.fields,
                    **identity,
                    "key": key,
                    "owner": work.member("me").pk,
                }
                project = work.roster.save(None, _record(ProjectRecord, values))
            self._projects[name] = project
        return self._projects[name]

    def describe(self, project: ProjectRecord, name: str | None) -> None:
        if name in self._source.projects:
            self._described[project.pk].append(self._source.projects[name])

    def member(self, person: Person | None) -> str | None:
        """The name of the member with that email address or name. A new one cannot sign in until approved."""
        if person is None or not (name := _name(person.name or person.email or "")):
            return None
        if person not in self._people:
            work, email = self._work, _name(person.email or "") or None
            name = f"{name} (imported)" if name_key(name) in RESERVED_NAMES else name
            member = (
                work.ledger.first(MemberRecord, equal("email", email)) if email else None
            ) or work.roster.member_named(name)
            if member is None:
                own = work.identity.projects
                projects = None if own is None else tuple(sorted(own))
                new = MemberRecord(
                    **work.ledger.identity(), name=name, email=email, approved=False, projects=projects
                )
                member = save_member(work.ledger, work.roster, None, new)
            self._people[person] = member.name
        return self._people[person]

    def comments(self, given: Sequence[SourceComment]) -> list[PastComment]:
        """One that is too long goes on in the next."""
        found = []
        for comment in given:
            author, at = self.member(comment.author), in_utc(comment.at)
            found += [PastComment(author, part, at) for part in parts_of(clean(comment.body)) if part.strip()]
        return found

    def stage(self, project: ProjectRecord, given: str | None, status: Status) -> str | None:
        """The stage for a source's status, unless that is only our own status spelt another way."""
        key = project.pk, given, status
        if key not in self._stage_names:
            self._stage_names[key] = self._stage(project, _name(given or ""), status)
        return self._stage_names[key]

    def _stage(self, project: ProjectRecord, name: str, status: Status) -> str | None:
        if re.sub(r"[\W_]", "", name.lower()).replace("canceled", "cancelled") in (
            "",
            "none",
            status.replace("_", ""),
        ):
            return None
        stages = self._stages.setdefault(project.pk, {name_key(each.name): each for each in project.stages})
        if len(stages) < MOST_STAGES:
            stages.setdefault(name_key(name), Stage(name, status))
        stage = stages.get(name_key(name))
        return stage.name if stage and stage.status == status else None

    def build(self, entries: Sequence[Entry]) -> None:
        """Store the new stages, and make each sprint, milestone, release and document that is missing."""
        work = self._work
        for pk, stages in self._stages.items():
            work.roster.save(
                work.roster.projects[pk], evolve(work.roster.projects[pk], stages=tuple(stages.values()))
            )
        wanted: dict[tuple[int, str, str], dict[str, Any]] = {}
        for entry in entries:
            for kind in (kind for kind in OVER if kind in entry.fields):
                name = entry.fields[kind] = _usable(entry.fields[kind])
                values = wanted.setdefault(
                    (entry.project.pk, kind, name_key(name)), {"name": name, "status": OVER[kind]}
                )
                values["status"] = values["status"] if entry.fields.get("status") in FINISHED else "planned"
        for pk, descriptions in self._described.items():
            for kind, each in (
                (kind, each) for one in descriptions for kind, parts in one.parts.items() for each in parts
            ):
                field = PLAIN_KINDS[kind].NAME_FIELD
                name = _usable(each[field]) if field == "name" else each[field]
                wanted[pk, kind, name_key(name)] = (
                    wanted.get((pk, kind, name_key(name)), {}) | each | {field: name}
                )
        for (pk, kind, key), values in wanted.items():
            if not work.ledger.first(PLAIN_KINDS[kind], LIVE, equal("project", pk), equal("name_key", key)):
                self._make(_record(PLAIN_KINDS[kind], values | work.ledger.identity() | {"project": pk}))

    def _make(self, record: PlainRecord) -> None:
        work = self._work
        if isinstance(record, SprintRecord) and record.status == "in_progress":
            running = work.ledger.first(
                SprintRecord, LIVE, equal("project", record.project), equal("status", "in_progress")
            )
            record = (
                evolve(record, status="planned")
                if running
                else evolve(record, started_at=record.started_at or work.now)
            )
        save_plain(work, None, record, None)


def _name(text: str) -> str:
    return clean(text).strip()[:LONGEST_NAME]


def _usable(name: str) -> str:
    return f"{_name(name)} (imported)" if name_key(name) in ("none", CURRENT) else _name(name)


def _record[R: Entity](kind: type[R], values: dict[str, Any]) -> R:
    try:
        return msgspec.convert(read_json(msgspec.to_builtins(values), kind.KIND), kind)
    except msgspec.ValidationError as error:
        raise InvalidError(
            f"A {kind.KIND} in the file cannot be read: {error}", "Correct the file."
        ) from None
