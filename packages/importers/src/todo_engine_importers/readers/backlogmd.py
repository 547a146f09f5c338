"""A Backlog.md folder: one Markdown file a task, with milestones, documents and decisions beside them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from todo_engine import InvalidError, Source, SourceComment, SourceItem, TooLargeError
from todo_engine_importers.dates import read_time
from todo_engine_importers.drafts import Draft, as_comment, as_storable, as_text, named_project
from todo_engine_importers.files import check_count, check_size, read_text
from todo_engine_importers.front_matter import read_mapping, split_front_matter
from todo_engine_importers.vocabulary import plain

# With the label that each gives. Live tasks come first, as links go to the first of two with one id.
_TASK_FOLDERS = {
    "tasks": None,
    "completed": None,
    "drafts": "draft",
    "archive/tasks": "archived",
    "archive/drafts": "archived",
}
_CONFIGS, _ROOT_CONFIG = ("config.yml", "config.yaml"), "backlog.config.yml"
# After any byte-order mark, and with the NULs of UTF-16.
_OPENING = re.compile(rb"[\x80-\xff\0\s]*(-\0*){3}")
_NOT_A_TASK = re.compile(r"(draft|doc|decision|m)-", re.IGNORECASE)
_DOCUMENT_FOLDERS = {"docs": "note", "decisions": "decision"}
_MARKER = re.compile(r"^<!-- [A-Z_:]+:(?:BEGIN|END) -->[ \t]*\n?", re.MULTILINE)
_CRITERIA = re.compile(
    r"(?:^## Acceptance Criteria\s*)?<!-- AC:BEGIN -->(.*?)(?:<!-- AC:END -->|\Z)"
    r"|^## Acceptance Criteria[^\n]*\n(.*?)(?=^## |\Z)",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
_CHECKBOX = re.compile(r"^[ \t]*[-*] \[[ xX]\] .*\n?", re.MULTILINE)
_COMMENTS = re.compile(
    r"(?:^## Comments\s*)?<!-- COMMENTS:BEGIN -->(.*?)(?:<!-- COMMENTS:END -->|\Z)", re.MULTILINE | re.DOTALL
)
_COMMENT = re.compile(r"((?:^\w+: .*\n)*)^---[ \t]*\n((?s:.*?))^---[ \t]*$", re.MULTILINE)


def find_in(repository: Path) -> Path | None:
    """The backlog's folder, which may also be the one that is given."""
    names = ["backlog", ".backlog", "."]
    if (path := repository / _ROOT_CONFIG).is_file():
        config = _read_config(path, None)
        names.insert(0, as_text(config.get("backlog_directory") or config.get("backlogDirectory")))
    # An uploaded archive must not lead to other folders.
    inside = (name for name in names if name and not (Path(name).anchor or ".." in Path(name).parts))
    return next(filter(_is_backlog, map(repository.joinpath, inside)), None)


def _is_backlog(folder: Path) -> bool:
    """Other tools keep Markdown in a folder called tasks too, but without front matter."""
    if (folder / "tasks").is_dir() and any((folder / name).is_file() for name in _CONFIGS):
        return True
    return any(_has_front_matter(path) for name in _TASK_FOLDERS for path in files_in(folder / name))


def _has_front_matter(path: Path) -> bool:
    with path.open("rb") as file:
        return _OPENING.match(file.read(256)) is not None


def config_of(folder: Path) -> Path | None:
    """It lies in the backlog's folder, or at the top of the repository."""
    places = [*map(folder.joinpath, _CONFIGS), *(each / _ROOT_CONFIG for each in folder.resolve().parents)]
    for path in filter(Path.is_file, places):
        if path.name in _CONFIGS or (find_in(path.parent) or path) == folder.resolve():
            return path
    return None


def _read_config(path: Path, encoding: str | None) -> dict[str, Any]:
    with _naming(path):
        return read_mapping(read_text(path, encoding))


def files_in(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*.[mM][dD]") if path.is_file() and not path.name.startswith("."))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (InvalidError, TooLargeError) as error:
        raise type(error)(f"{path.parent.name}/{path.name}: {error.message}", error.hint) from None


def _pages(folder: Path, encoding: str | None) -> Iterator[tuple[Path, dict[str, Any], str]]:
    for path in sorted(files_in(folder), key=lambda each: (_numbers(each.name.partition(" ")[0]), each)):
        with _naming(path):
            front, body = split_front_matter(read_text(path, encoding))
        if front or path.name.lower() != "readme.md":
            yield path, front, body


def _numbers(id: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,18}", id)))


def read(folder: Path, encoding: str | None) -> Source:
    files = [path for name in _TASK_FOLDERS for path in files_in(folder / name)]
    check_count(files)
    check_size(sum(path.stat().st_size for path in files), "The folder")
    source, config_path = Source(format="backlogmd"), config_of(folder)
    config = _read_config(config_path, encoding) if config_path else {}
    milestones = {
        as_text(front.get("id")): {"name": as_text(front["title"]), "description": as_storable(_prose(body))}
        for name in ("archive/milestones", "milestones")
        for _, front, body in _pages(folder / name, encoding)
        if front.get("title")
    }
    key = as_text(config.get("task_prefix")).upper() or as_text(config.get("project_name")) or "TASK"
    project = source.projects[key] = named_project(config.get("project_name") or key)
    project.parts = {"milestone": list(milestones.values()), "document": _documents(folder, encoding)}
    for name, label in _TASK_FOLDERS.items():
        for path, front, body in _pages(folder / name, encoding):
            id, _, title = path.stem.partition(" - ")
            if not front:
                source.warnings.append(f"{id}: {name}/{path.name} has no front matter.")
            id, title = front.pop("id", None) or id, front.pop("title", None) or title or id
            # Backlog.md itself reads its early, numeric dates day first.
            draft = Draft(front, id, title, source.warnings, lambda _, text: read_time(text, "dmy"))
            draft.item.project = key
            milestone = draft.text("milestone")
            draft.put("milestone", milestones[milestone]["name"] if milestone in milestones else milestone)
            _read_front(draft)
            if label:
                draft.shelve(label)
            _read_body(draft, body)
            source.items.append(draft.finish())
    _resolve_links(source.items)
    return source


def _documents(folder: Path, encoding: str | None) -> list[dict[str, Any]]:
    documents: dict[str, dict[str, Any]] = {}
    for name, kind in _DOCUMENT_FOLDERS.items():
        for path, front, body in _pages(folder / name, encoding):
            title = as_storable(front.get("title")).strip() or path.stem
            # A project has one document of a title, and filters use the word "none".
            if plain(title) in documents or plain(title) == "none":
                title = f"{title} ({path.relative_to(folder).as_posix()})"
            documents[plain(title)] = {"title": title, "kind": kind, "body": as_storable(body).strip()}
    return list(documents.values())


def _read_front(draft: Draft) -> None:
    item = draft.item
    draft.add("labels", draft.names("labels"))
    draft.status(draft.text("status"))
    draft.priority("priority")
    draft.type("type")
    draft.number("order", "ordinal")
    draft.day("due_date", "due_date")
    draft.refer(draft.names("references") + draft.names("documentation"))
    item.assignee, item.creator = draft.person("assignee"), draft.person("reporter")
    item.created_at, item.updated_at = draft.time("created_date"), draft.time("updated_date")
    item.finished_at = draft.time("completed_date")
    item.parent = draft.text("parent_task_id") or draft.text("parent") or None
    item.depends_on = tuple(draft.names("dependencies"))


def _read_body(draft: Draft, body: str) -> None:
    def take_comments(block: re.Match[str]) -> str:
        for header, text in _COMMENT.findall(block[1]):
            about = dict(line.split(": ", 1) for line in header.split("\n") if line)
            draft.item.comments += (as_comment(text.strip(), about.get("author"), about.get("created")),)
        if rest := _COMMENT.sub("", block[1]).strip():
            draft.item.comments += (SourceComment(rest),)
        return ""

    def take_criteria(block: re.Match[str]) -> str:
        text = block[1] or block[2] or ""
        draft.criteria("".join(_CHECKBOX.findall(text)))
        rest = _CHECKBOX.sub("", text).strip()
        return f"## Acceptance Criteria\n\n{rest}\n\n" if rest else ""

    draft.put("description", _prose(_CRITERIA.sub(take_criteria, _COMMENTS.sub(take_comments, body))))


def _prose(body: str) -> str:
    return _MARKER.sub("", body).strip().removeprefix("## Description").strip()


def _resolve_links(items: list[SourceItem]) -> None:
    """Links keep the old prefix after a project changes it, and differ in case and in leading zeros."""

    def likeness(id: str) -> tuple[str | None, tuple[int, ...]]:
        kind = _NOT_A_TASK.match(id)
        return kind[1].lower() if kind else None, _numbers(id)

    ids = [item.id for item in reversed(items) if item.id]
    exact, alike = {id.lower(): id for id in ids}, {likeness(id): id for id in ids if _numbers(id)}

    def resolved(id: str) -> str:
        return exact.get(id.lower()) or alike.get(likeness(id), id)

    for item in items:
        item.parent = item.parent and resolved(item.parent)
        item.depends_on = tuple(map(resolved, item.depends_on))
