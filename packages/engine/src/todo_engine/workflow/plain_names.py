"""Finding a sprint, milestone, release or document by the name that a person gives it."""

from todo_engine.domain.errors import MOST_CHOICES_SHOWN, InvalidError, NotFoundError, choices_hint, quoted
from todo_engine.domain.items import LIVE
from todo_engine.domain.members import name_key
from todo_engine.domain.planning import CURRENT, DocumentRecord, PlainRecord, ReleaseRecord, SprintRecord
from todo_engine.domain.query import AnyOf, Condition, equal, one_of
from todo_engine.domain.records import as_uuid
from todo_engine.runtime.work import Work


def within(work: Work, kind: type[PlainRecord], project: int | None) -> list[Condition]:
    """What belongs to a project, or with None to any that the caller may see. Every project has the
    enterprise's documents."""
    projects = work.identity.projects if project is None else [project]
    if projects is None:
        return [LIVE]
    return [LIVE, one_of("project", [*projects, *([None] if kind is DocumentRecord else [])])]


def find_in_project[P: PlainRecord](work: Work, kind: type[P], name: str, project: int | None) -> P:
    found = _named(work, kind, name, project)
    if not found:
        place = "" if project is None else f" in {work.roster.projects[project].key}"
        if kind is SprintRecord and name_key(name) == CURRENT:
            raise NotFoundError(f"No sprint is in progress{place}.", "Start one with sprint_start.")
        some = work.ledger.find(
            kind, *within(work, kind, project), order=kind.ORDER, limit=MOST_CHOICES_SHOWN + 1
        )
        hint = (
            choices_hint((each.label for each in some), name) if some else f"Make it with {kind.KIND}_create."
        )
        raise NotFoundError(f"There is no {kind.KIND} {quoted(name)}{place}.", hint)
    # A project's own document comes before the enterprise's, and a name before a release's version.
    found.sort(key=lambda each: (each.project != project, each.name_key != name_key(name), each.pk))
    if found[0].project != project and len({each.project for each in found}) > 1:
        keys = sorted({work.roster.projects[each.project].key for each in found if each.project})
        raise InvalidError(
            f"Several projects have a {kind.KIND} {quoted(name)}.", f"Pass `scope`. {choices_hint(keys)}"
        )
    return found[0]


def find[P: PlainRecord](work: Work, kind: type[P], name: str, *, or_elsewhere: bool) -> P:
    """In the project in scope. `or_elsewhere` falls back to the others that the caller may see."""
    project = None if as_uuid(name) or work.focus.project is None else work.focus.project.pk
    if (
        or_elsewhere
        and project is not None
        and name_key(name) != CURRENT
        and not _named(work, kind, name, project)
    ):
        project = None if _named(work, kind, name, None) else project
    return find_in_project(work, kind, name, project)


def find_all[P: PlainRecord](work: Work, kind: type[P], name: str, projects: list[int] | None) -> list[P]:
    """For a filter: each one of that name in the projects that are being listed."""
    found = [
        each
        for each in _named(work, kind, name, None)
        if projects is None or each.project in (None, *projects)
    ]
    return found or [find_in_project(work, kind, name, projects[0] if projects else None)]


def _named[P: PlainRecord](work: Work, kind: type[P], name: str, project: int | None) -> list[P]:
    matches: Condition = equal("name_key", name_key(name))
    if uuid := as_uuid(name):
        matches = AnyOf((equal("uuid", uuid), matches))
    elif kind is SprintRecord and name_key(name) == CURRENT:
        matches = equal("status", "in_progress")
    elif kind is ReleaseRecord:
        matches = AnyOf((matches, equal("version", name.strip())))
    return work.ledger.find(kind, *within(work, kind, project), matches)
