"""What a working folder says about the default scope."""

import tomllib
from pathlib import Path

from attrs import frozen

from todo_engine.domain.errors import InvalidError, choices_hint, quoted
from todo_engine.domain.records import as_uuid

PIN_FILE = ".todo-engine.toml"
PIN_FIELDS = ("scope", "project_id")


@frozen
class Pin:
    """The contents of a `.todo-engine.toml`."""

    path: Path
    scope: str
    project_id: str | None


@frozen
class Folder:
    """A working folder, and the repository that it is in."""

    path: Path
    # The top of its work tree; outside a repository, the folder itself.
    root: Path
    # What all worktrees of the repository share. None for a folder that never gets a project.
    repository: Path | None

    @classmethod
    def at(cls, path: str | Path | None = None) -> Folder:
        try:
            start = Path(path or Path.cwd()).expanduser().resolve(strict=True)
        except OSError as error:
            raise InvalidError(
                f"The project root {str(path or '.')!r} cannot be opened: {error.strerror}.",
                "Set PROJECT_MCP_ROOT to the project's folder, or run from inside it.",
            ) from None
        for folder in (start, *start.parents):
            # A home folder under version control holds dot files, not everything below it.
            if _is_shared(folder):
                break
            if (folder / ".git").exists():
                return cls(start, folder, _main_worktree(folder))
        return cls(start, start, None if _is_shared(start) else start)

    def pin(self) -> Pin | None:
        """The nearest pin at or above the folder, or else the one in the main worktree."""
        folders = [self.path, *self.path.parents]
        if self.repository:
            folders.insert(folders.index(self.root) + 1, self.repository)
        return next((_read_pin(each / PIN_FILE) for each in folders if (each / PIN_FILE).is_file()), None)


def _is_shared(folder: Path) -> bool:
    return folder == folder.parent or folder == Path.home().resolve()


def _main_worktree(root: Path) -> Path:
    try:
        # In a linked worktree, `.git` is a file that names a folder, which names the shared one.
        private = root / (root / ".git").read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        shared = (private / (private / "commondir").read_text(encoding="utf-8").strip()).resolve()
    except OSError, ValueError:
        return root
    return shared.parent if shared.name == ".git" else shared


def _read_pin(path: Path) -> Pin:
    repair = "Correct the file, or delete it and run `todo-engine init`."
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InvalidError(f"{path} cannot be read as UTF-8 TOML: {error}", repair) from None
    for name in values.keys() - PIN_FIELDS:
        raise InvalidError(f"{path} has an unknown key, {quoted(name)}.", choices_hint(PIN_FIELDS, name))
    scope, project_id = values.get("scope"), values.get("project_id")
    if not isinstance(scope, str) or not scope.strip():
        raise InvalidError(f'{path} needs a line such as scope = "acme/WEB".', repair)
    uuid = as_uuid(project_id) if isinstance(project_id, str) else None
    if project_id is not None and uuid is None:
        raise InvalidError(f"The project_id in {path} is not a UUID.", repair)
    return Pin(path, scope, uuid)
