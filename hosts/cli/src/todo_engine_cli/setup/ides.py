"""The IDEs that init can connect, and how each is configured."""

import re
from dataclasses import dataclass

from todo_engine_cli.parsing import unknown

DATABASE_URL = "TODO_ENGINE_DATABASE_URL"


@dataclass(frozen=True, kw_only=True)
class Ide:
    # Also the name of its agent in the store.
    name: str
    spellings: tuple[str, ...] = ()
    config: str
    servers_key: str = "mcpServers"
    # It wants "type": "stdio" in the entry.
    typed: bool = False
    # What it replaces with the project's folder.
    workspace: str | None = None
    # What it replaces with the value of DATABASE_URL.
    url_reference: str | None = None
    # The entry's list of the variables that it passes on.
    forwarding_key: str | None = None
    advice: str | None = None


IDES = (
    Ide(
        name="cursor",
        config=".cursor/mcp.json",
        typed=True,
        workspace="${workspaceFolder}",
        url_reference=f"${{env:{DATABASE_URL}}}",
    ),
    Ide(
        name="vscode",
        spellings=("code", "visualstudiocode", "copilot"),
        config=".vscode/mcp.json",
        servers_key="servers",
        typed=True,
        workspace="${workspaceFolder}",
        url_reference=f"${{env:{DATABASE_URL}}}",
    ),
    Ide(
        name="claude-code",
        spellings=("claude",),
        config=".mcp.json",
        typed=True,
        url_reference=f"${{{DATABASE_URL}}}",
    ),
    Ide(
        name="codex",
        spellings=("codexcli", "openaicodex"),
        config=".codex/config.toml",
        servers_key="mcp_servers",
        forwarding_key="env_vars",
        advice="Codex reads .codex/config.toml only in a project that you have marked as trusted.",
    ),
    Ide(
        name="gemini-cli",
        spellings=("gemini",),
        config=".gemini/settings.json",
        url_reference=f"${{{DATABASE_URL}}}",
    ),
    Ide(name="zed", config=".zed/settings.json", servers_key="context_servers"),
)


def ide_named(name: str) -> Ide:
    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", text).lower()

    for ide in IDES:
        if plain(name) in (plain(ide.name), *ide.spellings):
            return ide
    raise unknown("IDE", name, (ide.name for ide in IDES))
