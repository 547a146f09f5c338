"""An IDE's entry for a team's server. It refers to the key, and never holds it."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from todo_engine_cli.remote.address import API_KEY
from todo_engine_cli.setup.ides import Ide
from todo_engine_cli.setup.server_entry import SERVER, Edit, Entry, edit_entry

LOCAL_FIELDS = ("command", "args", "cwd", "env", "envFile", "env_vars")


def plan_remote_edit(ide: Ide, root: Path, server: str, scope: str | None) -> Edit:
    endpoint = f"{server}/mcp"
    url = f"{endpoint}?{urlencode({'scope': scope}, safe='/')}" if scope else endpoint
    if not (ide.variable or ide.bearer_key):
        # An entry in the project would take the place of the one with the key.
        by_hand = {ide.servers_key: {SERVER: {"url": url, "headers": {"Authorization": "Bearer YOUR_KEY"}}}}
        note = (
            f"{ide.name} cannot refer to {API_KEY}, so {ide.config} was left alone. Keep {SERVER} out of it, "
            f"and add this to your user settings: {json.dumps(by_hand)}"
        )
        return Edit(None, "", [note])

    def wanted(entry: Entry, notes: list[str]) -> dict[str, Any]:
        fields: dict[str, Any] = dict.fromkeys((*LOCAL_FIELDS, "type", "url", "httpUrl"))
        fields |= {"type": "http" if ide.typed else None, ide.url_key: url}
        is_same_server = (entry.url or entry.http_url).partition("?")[0] == endpoint
        # The user's own way to give this server a key stays.
        if is_same_server and ("Authorization" in entry.headers or entry.bearer_token_env_var):
            return fields
        notes.append(f"Start {ide.name} with {API_KEY} set: {ide.config} refers to it.")
        if ide.bearer_key:
            return fields | {ide.bearer_key: API_KEY}
        return fields | {"headers": {"Authorization": f"Bearer {ide.reference(API_KEY)}"}}

    return edit_entry(ide, root, wanted)
