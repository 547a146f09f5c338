"""`todo-engine init`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from todo_engine import PIN_FILE, Folder, ForbiddenError, InvalidError, Settings
from todo_engine_cli.gateway import gateway_to
from todo_engine_cli.parsing import Line, Parser
from todo_engine_cli.remote.address import (
    API_KEY,
    URL,
    Address,
    configured_address,
    configured_key,
    configured_url,
    read_url,
)
from todo_engine_cli.rendering import show
from todo_engine_cli.setup import agents_md, toml
from todo_engine_cli.setup.files import SettingsFile
from todo_engine_cli.setup.ides import IDES, ide_named
from todo_engine_cli.setup.project import Enrolment
from todo_engine_cli.setup.remote_entry import plan_remote_edit
from todo_engine_cli.setup.server_entry import Edit, plan_edit
from todo_engine_cli.terminal import tell

ABOUT = f"""\
Make the enterprise and the project if they are missing, and pin this repository
to the project in {PIN_FILE}, which is meant to be committed. Safe to repeat."""
EXAMPLES = (
    "init",
    "init --ide cursor --ide claude-code --agents-md",
    "init --enterprise acme --project WEB",
    "init --url https://todo.example.com --project WEB --ide cursor",
)


def run(line: Line) -> None:
    options = _read_options(line)
    enterprise, key = options.get("enterprise"), options.get("project")
    ides = list(dict.fromkeys(ide_named(name) for each in options.get("ide", ()) for name in each.split(",")))
    url, address = _server(options)
    settings = Settings.load()
    start = _start(settings)
    folder = Folder.at(start.root)

    def plan(scope: str | None) -> list[Edit]:
        edits = [
            plan_remote_edit(ide, folder.root, url, scope) if url else plan_edit(ide, folder.root, settings)
            for ide in ides
        ]
        if "agents_md" in options:
            file = SettingsFile.read(folder.root / agents_md.FILE)
            edits.append(Edit(file, agents_md.with_section(file), []))
        return edits

    # Whatever can be refused without the store comes first, so that a refusal changes nothing.
    plan(None)
    pinned, pin_file = _read_pin(folder, may_replace=key is not None)
    approved: list[str] = []
    if url and not address:
        slug = "/".join(filter(None, (enterprise, key))) if key or not pinned else pinned
        scope: dict[str, Any] = {"slug": slug or None, "project_id": None}
        edits = plan(scope["slug"])
        notes = [
            f"{API_KEY} is not set, so nothing was checked, pinned or approved. Set it, and run init again."
        ]
    else:
        # An empty scope sets TODO_ENGINE_SCOPE aside, and the top of the disk has no pin.
        with (
            gateway_to(
                address, line.actor, project_root=str(folder.root), scope="" if pinned else None
            ) as here,
            gateway_to(address, line.actor, project_root=folder.root.anchor, scope="") as anywhere,
        ):
            store = Enrolment(folder, here, anywhere)
            keeps_pin = pinned and key is None
            scope = store.pinned_scope(enterprise) if keeps_pin else store.new_scope(enterprise, key)
            notes = _overrides(start, settings, scope)
            for ide in ides:
                try:
                    store.approve(ide.name, scope["slug"])
                    approved.append(ide.name)
                except ForbiddenError:
                    if not address:
                        raise
                    notes.append(store.approval_request(ide.name, scope["enterprise"]))
        edits = [Edit(pin_file, _pin_text(pin_file.text, scope), []), *plan(scope["slug"])]

    files = [{"file": str(edit.file.path), "state": edit.file.save(edit.text)} for edit in edits if edit.file]
    result = {"scope": scope["slug"], "project_id": scope["project_id"], "approved": approved, "files": files}
    show(result, as_json=line.wants_json)
    for note in (*notes, *(note for edit in edits for note in edit.notes)):
        tell(f"note: {note}")


def _server(options: Mapping[str, Any]) -> tuple[str | None, Address | None]:
    """The team's server, if any. An IDE's entry can be written without a key, but nothing else can."""
    if "url" not in options:
        address = configured_address()
        return (address.url if address else None), address
    url, key = read_url(options["url"], "--url"), configured_key()
    if configured_url() not in (None, url):
        raise InvalidError(
            f"--url and {URL} name different servers.", f"Unset {URL}, and set {API_KEY} to a key for {url}."
        )
    if key is None and "ide" not in options:
        raise InvalidError(f"{API_KEY} is not set.", f"Set it to your key for {url}. An admin can make one.")
    return url, Address(url, key) if key else None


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
    parser.add_argument("--url", help=f"Join a team's server, with the key in {API_KEY}. By default {URL}.")
    parser.add_argument(
        "--agents-md",
        action="store_true",
        help=f"Tell agents how to plan and take work, in {agents_md.FILE}.",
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


def _read_pin(folder: Folder, *, may_replace: bool) -> tuple[str | None, SettingsFile]:
    """The scope of the pin that applies to the folder, if any, and the file to write."""
    path = folder.root / PIN_FILE
    try:
        pin = folder.pin()
        return (pin.scope if pin else None), SettingsFile.read(path)
    except InvalidError:
        if not may_replace:
            raise
        return None, SettingsFile(path, "" if path.exists() else None)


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
