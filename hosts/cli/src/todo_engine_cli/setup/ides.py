"""The IDEs that init can connect, and how each is configured."""

import re
from dataclasses import dataclass

from todo_engine_cli.parsing import unknown


@dataclass(frozen=True, kw_only=True)
class Ide:
    # Also the name of its agent in the store.
    name: str
    spellings: tuple[str, ...] = ()
    config: str
    servers_key: str = "mcpServers"
    # It wants the transport as the entry's "type".
    typed: bool = False
    # What it replaces with the project's folder.
    workspace: str | None = None
    # What it replaces with a variable's value, with NAME for the variable.
    variable: str | None = None
    # The entry's list of the variables that it passes on.
    forwarding_key: str | None = None
    # The entry's fields for a Streamable HTTP server's address, and for the variable that has its key.
    url_key: str = "url"
    bearer_key: str | None = None
    advice: str | None = None

    def reference(self, name: str) -> str | None:
        return self.variable and self.variable.replace("NAME", name)


IDES = (
    Ide(
        name="cursor",
        config=".cursor/mcp.json",
        typed=True,
        workspace="${workspaceFolder}",
        variable="${env:NAME}",
    ),
    Ide(
        name="vscode",
        spellings=("code", "visualstudiocode", "copilot"),
        config=".vscode/mcp.json",
        servers_key="servers",
        typed=True,
        workspace="${workspaceFolder}",
        variable="${env:NAME}",
    ),
    Ide(
        name="claude-code",
        spellings=("claude",),
        config=".mcp.json",
        typed=True,
        variable="${NAME}",
    ),
    Ide(
        name="codex",
        spellings=("codexcli", "openaicodex"),
        config=".codex/config.toml",
        servers_key="mcp_servers",
        forwarding_key="env_vars",
        bearer_key="bearer_token_env_var",
        advice="Codex reads .codex/config.toml only in a project that you have marked as trusted.",
    ),
    Ide(
        name="gemini-cli",
        spellings=("gemini",),
        config=".gemini/settings.json",
        url_key="httpUrl",
        variable="${NAME}",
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
