"""`todo-engine init`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from todo_engine import PIN_FILE, Folder, InvalidError, Settings
from todo_engine_cli.gateway import open_gateway
from todo_engine_cli.parsing import Line, Parser
from todo_engine_cli.rendering import show
from todo_engine_cli.setup import toml
from todo_engine_cli.setup.files import SettingsFile
from todo_engine_cli.setup.ides import IDES, ide_named
from todo_engine_cli.setup.project import Enrolment
from todo_engine_cli.setup.server_entry import plan_edit
from todo_engine_cli.terminal import tell

ABOUT = f"""\
Make the enterprise and the project if they are missing, and pin this repository
to the project in {PIN_FILE}, which is meant to be committed. Safe to repeat."""
EXAMPLES = ("init", "init --ide cursor --ide claude-code", "init --enterprise acme --project WEB")


def run(line: Line) -> None:
    options = _read_options(line)
    enterprise, key = options.get("enterprise"), options.get("project")
    ides = list(dict.fromkeys(ide_named(name) for each in options.get("ide", ()) for name in each.split(",")))
    settings = Settings.load()
    start = _start(settings)
    folder = Folder.at(start.root)

    # Whatever can be refused without the store comes first, so that a refusal changes nothing.
    edits = [plan_edit(ide, folder.root, settings) for ide in ides]
    is_pinned, pin_file = _read_pin(folder, may_replace=key is not None)
    # An empty scope sets TODO_ENGINE_SCOPE aside, and the top of the disk has no pin.
    with (
        open_gateway(line.actor, project_root=str(folder.root), scope="" if is_pinned else None) as here,
        open_gateway(line.actor, project_root=folder.root.anchor, scope="") as anywhere,
    ):
        store = Enrolment(folder, here, anywhere)
        keeps_pin = is_pinned and key is None
        scope = store.pinned_scope(enterprise) if keeps_pin else store.new_scope(enterprise, key)
        for ide in ides:
            store.approve(ide.name, scope["slug"])

    texts = [(pin_file, _pin_text(pin_file.text, scope)), *((edit.file, edit.text) for edit in edits)]
    files = [{"file": str(file.path), "state": file.save(text)} for file, text in texts]
    notes = [*_overrides(start, settings, scope), *(note for edit in edits for note in edit.notes)]
    result = {"scope": scope["slug"], "project_id": scope["project_id"], "approved": [i.name for i in ides]}
    show(result | {"files": files}, as_json=line.wants_json)
    for note in notes:
        tell(f"note: {note}")


def _read_options(line: Line) -> dict[str, Any]:
    parser = Parser("init", "", ABOUT, EXAMPLES)
    parser.add_argument("--enterprise", metavar="SLUG", help="By default the pinned one, or the only one.")
    parser.add_argument(
        "--project", metavar="KEY", help="By default the pinned one, or this folder's own. Replaces the pin."
    )
    parser.add_argument(
        "--ide",
        action="append",
        metavar="NAME",
        help="Approve this IDE's agent and add the server to its config. Repeat it for several. "
        f"One of: {', '.join(ide.name for ide in IDES)}.",
    )
    options, _ = line.read(parser)
    if line.scope is not None:
        parser.error("init takes --enterprise and --project in place of --scope")
    return options


def _start(settings: Settings) -> Folder:
    folder = Folder.at(settings.project_root)
    if folder.repository is None:
        raise InvalidError(
            f"{folder.root} is not a project's folder: a pin here would apply to every folder below it.",
            "Run init inside the project, or set PROJECT_MCP_ROOT to it.",
        )
    return folder


def _read_pin(folder: Folder, *, may_replace: bool) -> tuple[bool, SettingsFile]:
    """Whether a pin applies to the folder, and the file to write."""
    path = folder.root / PIN_FILE
    try:
        return folder.pin() is not None, SettingsFile.read(path)
    except InvalidError:
        if not may_replace:
            raise
        return False, SettingsFile(path, "" if path.exists() else None)


def _pin_text(text: str, scope: Mapping[str, Any]) -> str:
    # The engine reads a lone CR as a line's end, which TOML does not.
    text = re.sub(r"\r(?!\n)", "\n", text)
    for name, value in (("scope", scope["slug"]), ("project_id", scope["project_id"])):
        if value is not None and toml.load(text).get(name) != value:
            text = toml.put(text, (name,), value)
    return text


def _overrides(start: Folder, settings: Settings, scope: Mapping[str, Any]) -> list[str]:
    """What would keep the user's next command out of the pinned project."""
    between: list[Path] = [start.path, *start.path.parents]
    nearer = [each / PIN_FILE for each in between[: between.index(start.root)] if (each / PIN_FILE).is_file()]
    notes = [f"{path} overrides the pin in its own folder." for path in nearer]
    if settings.scope not in (None, scope["slug"], scope["project"]):
        notes.append(f"TODO_ENGINE_SCOPE={settings.scope} overrides the pin for as long as it is set.")
    return notes
