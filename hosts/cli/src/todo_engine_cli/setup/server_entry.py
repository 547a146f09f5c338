"""The todo-engine entry in an IDE's config: what it should say, given what it says now."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from todo_engine import InvalidError, Settings
from todo_engine_cli.installation import DATABASE_URL, MODULE, embedded_url, is_default_store, own_command
from todo_engine_cli.parsing import PROGRAM
from todo_engine_cli.setup import jsonc, toml
from todo_engine_cli.setup.files import SettingsFile
from todo_engine_cli.setup.ides import Ide

SERVER = "todo-engine"
PROJECT_ROOT = "PROJECT_MCP_ROOT"


class Entry(msgspec.Struct):
    """The parts of an entry that init reads. The user may have added others."""

    command: str = ""
    args: list[str] = []
    env: dict[str, Any] = {}
    env_vars: list[Any] = []
    url: str = ""
    http_url: str = msgspec.field(default="", name="httpUrl")
    headers: dict[str, Any] = {}
    bearer_token_env_var: str = ""


@dataclass(frozen=True)
class Edit:
    """A config's new text, not yet saved, and what the user should know about it."""

    # None where the user has to add the entry.
    file: SettingsFile | None
    text: str
    notes: list[str]


def plan_edit(ide: Ide, root: Path, settings: Settings) -> Edit:
    """The entry that starts this installation on stdio."""

    def wanted(entry: Entry, notes: list[str]) -> dict[str, Any]:
        if entry.url or entry.http_url:
            raise ValueError(f"its {SERVER} entry is for a server at a URL, which needs --url")
        fields: dict[str, Any] = {"type": "stdio"} if ide.typed else {}
        fields |= _launch(entry, ide, notes)
        fields |= {"env": {PROJECT_ROOT: _project_root(entry, ide, root)}}
        _pass_store_on(fields, entry, ide, settings, notes)
        return fields

    return edit_entry(ide, root, wanted)


def edit_entry(ide: Ide, root: Path, wanted: Callable[[Entry, list[str]], dict[str, Any]]) -> Edit:
    """`wanted` gives the fields to set, with None for those to remove, and may add notes."""
    file = SettingsFile.read(root / ide.config)
    syntax = toml if file.path.suffix == ".toml" else jsonc
    path, text, notes = (ide.servers_key, SERVER), file.text, [ide.advice] if ide.advice else []
    try:
        document = _object(syntax.load(text), "the top level")
        servers = _object(document.get(ide.servers_key, {}), ide.servers_key)
        stored = _object(servers.get(SERVER, {}), SERVER)
        fields = wanted(msgspec.convert(stored, Entry), notes)
        entry = {
            name: value for name, value in _merged(stored, fields).items() if fields.get(name, "") is not None
        }
        only_sets = stored and stored.keys() <= entry.keys()
        for inner, value in _differences(stored, entry) if only_sets else [((), entry)]:
            text = syntax.put(text, (*path, *inner), value)
        # TOML has many ways to write one table, so the result is read back before it is trusted.
        if syntax.load(text) != document | {ide.servers_key: servers | {SERVER: entry}}:
            raise ValueError(f"the way {ide.servers_key} is written leaves no place for the entry")
    except (ValueError, RecursionError) as error:
        raise InvalidError(
            f"{file.path} cannot be edited: {error}.",
            "Nothing was changed. Correct the file or move it away, and run init again.",
        ) from None
    return Edit(file, text, notes)


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {name: _merged(old.get(name), value) for name, value in new.items()}


def _object(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} is not an object")
    return value


def _differences(
    stored: Mapping[str, Any], wanted: Mapping[str, Any]
) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in wanted.items():
        if isinstance(value, dict) and name in stored:
            yield from (((name, *path), each) for path, each in _differences(stored[name], value))
        elif stored.get(name) != value:
            yield (name,), value


def _launch(entry: Entry, ide: Ide, notes: list[str]) -> dict[str, Any]:
    """This installation by its full path, as an IDE's PATH is not the shell's."""
    args = entry.args
    if MODULE in args:
        args = args[args.index(MODULE) + 1 :]
    elif Path(entry.command).stem != PROGRAM:
        if "mcp" in args and ("$" in entry.command or shutil.which(entry.command)):
            notes.append(f"{ide.config} keeps your own command for the server, {entry.command}.")
            return {}
        args = args[args.index("mcp") :] if "mcp" in args else []
    args = args if "mcp" in args else ["mcp", *args]
    command, *leading = own_command()
    return {"command": command, "args": [*leading, *args]}


def _project_root(entry: Entry, ide: Ide, root: Path) -> str:
    """The user's own choice stays, unless it is a folder of some other checkout."""
    current = str(entry.env.get(PROJECT_ROOT, ""))
    if "$" in current or (Path(current).is_relative_to(root) and Path(current).is_dir()):
        return current
    return ide.workspace or str(root)


def _pass_store_on(
    wanted: dict[str, Any], entry: Entry, ide: Ide, settings: Settings, notes: list[str]
) -> None:
    """Point the server at the store that this command uses, or say why it may use another."""
    current = str(entry.env.get(DATABASE_URL, ""))
    url, reference = settings.url(), ide.reference(DATABASE_URL)
    is_users_own = current not in ("", reference) and not current.startswith("sqlite")
    if is_users_own or is_default_store(settings):
        if current not in ("", url):
            notes.append(
                f"{ide.config} keeps its own {DATABASE_URL}, which may name another store than this one."
            )
    elif embedded := embedded_url(settings):
        wanted["env"][DATABASE_URL] = embedded
    else:
        if reference:
            wanted["env"][DATABASE_URL] = reference
        elif current:
            raise ValueError(f"its {DATABASE_URL} names an embedded store, not the one in use; remove it")
        if ide.forwarding_key and DATABASE_URL not in entry.env_vars:
            wanted[ide.forwarding_key] = [*entry.env_vars, DATABASE_URL]
        how = "refers to it" if reference or ide.forwarding_key else "has no way to refer to it"
        notes.append(
            f"{DATABASE_URL} may hold a password, so it is not written down; {ide.config} {how}. "
            f"Start {ide.name} with it set, or the server will not find this project."
        )
