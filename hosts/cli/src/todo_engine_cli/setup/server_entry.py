"""The todo-engine entry in an IDE's config: what it should say, given what it says now."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from todo_engine import InvalidError, Settings
from todo_engine_cli.parsing import PROGRAM
from todo_engine_cli.setup import jsonc, toml
from todo_engine_cli.setup.files import SettingsFile
from todo_engine_cli.setup.ides import DATABASE_URL, Ide

SERVER = "todo-engine"
MODULE = "todo_engine_cli"
PROJECT_ROOT = "PROJECT_MCP_ROOT"


class Entry(msgspec.Struct):
    """The parts of an entry that init reads. The user may have added others."""

    command: str = ""
    args: list[str] = []
    env: dict[str, Any] = {}
    env_vars: list[Any] = []
    url: str = ""
    http_url: str = msgspec.field(default="", name="httpUrl")


@dataclass(frozen=True)
class Edit:
    """A config's new text, not yet saved, and what the user should know about it."""

    file: SettingsFile
    text: str
    notes: list[str]


def plan_edit(ide: Ide, root: Path, settings: Settings) -> Edit:
    file = SettingsFile.read(root / ide.config)
    syntax = toml if file.path.suffix == ".toml" else jsonc
    path, text, notes = (ide.servers_key, SERVER), file.text, [ide.advice] if ide.advice else []
    try:
        document = _object(syntax.load(text), "the top level")
        servers = _object(document.get(ide.servers_key, {}), ide.servers_key)
        stored = _object(servers.get(SERVER, {}), SERVER)
        entry = msgspec.convert(stored, Entry)
        if entry.url or entry.http_url:
            raise ValueError(f"its {SERVER} entry is for a server at a URL")
        wanted: dict[str, Any] = {"type": "stdio"} if ide.typed else {}
        wanted |= _launch(entry, ide, notes)
        wanted |= {"env": {PROJECT_ROOT: _project_root(entry, ide, root)}}
        _pass_store_on(wanted, entry, ide, settings, notes)
        for inner, value in _differences(stored, wanted) if stored else [((), wanted)]:
            text = syntax.put(text, (*path, *inner), value)
        # TOML has many ways to write one table, so the result is read back before it is trusted.
        if syntax.load(text) != _merged(document, {ide.servers_key: {SERVER: wanted}}):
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
    if script := shutil.which(PROGRAM, path=sysconfig.get_path("scripts")):
        return {"command": script, "args": args}
    # Without -P, a folder called mcp in the user's project would be imported in place of the SDK.
    return {"command": sys.executable, "args": ["-P", "-m", MODULE, *args]}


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
    url = settings.url()
    scheme, _, file = url.partition(":///")
    is_users_own = current not in ("", ide.url_reference) and not current.startswith("sqlite")
    # XDG_DATA_HOME moves the embedded store, and an IDE may not have it.
    is_default = not (settings.database_url or os.environ.get("XDG_DATA_HOME"))
    if is_users_own or is_default:
        if current not in ("", url):
            notes.append(
                f"{ide.config} keeps its own {DATABASE_URL}, which may name another store than this one."
            )
    elif scheme.startswith("sqlite"):
        wanted["env"][DATABASE_URL] = f"sqlite:///{Path(file).expanduser().absolute()}"
    else:
        if ide.url_reference:
            wanted["env"][DATABASE_URL] = ide.url_reference
        elif current:
            raise ValueError(f"its {DATABASE_URL} names an embedded store, not the one in use; remove it")
        if ide.forwarding_key and DATABASE_URL not in entry.env_vars:
            wanted[ide.forwarding_key] = [*entry.env_vars, DATABASE_URL]
        how = "refers to it" if ide.url_reference or ide.forwarding_key else "has no way to refer to it"
        notes.append(
            f"{DATABASE_URL} may hold a password, so it is not written down; {ide.config} {how}. "
            f"Start {ide.name} with it set, or the server will not find this project."
        )
