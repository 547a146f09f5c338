"""Finding or making the enterprise, project and agents that a folder needs.

Each is looked up before it is made, so that a member who may not make it can still run init.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from todo_engine import PIN_FILE, ConflictError, Folder, InvalidError, NotFoundError, choices_hint
from todo_engine_cli.gateway import Gateway

FIRST_ENTERPRISE = "default"
LONGEST_DERIVED_KEY = 10
ASK_FOR_KEY = "Name the project with `todo-engine init --project KEY`."


@dataclass(frozen=True)
class Enrolment:
    folder: Folder
    # Sessions that start from the folder, and sessions that no pin can mislead.
    here: Gateway
    anywhere: Gateway

    def pinned_scope(self, enterprise: str | None) -> dict[str, Any]:
        try:
            scope = self.here("scope_get")
        except NotFoundError as error:
            # The engine explains a missing project_id itself, but not a pin that has only a scope.
            if PIN_FILE in error.message:
                raise
            raise NotFoundError(
                f"{PIN_FILE} names a scope that this store does not have. {error.message}",
                f"Set TODO_ENGINE_DATABASE_URL to the store that has it, or replace the pin. {ASK_FOR_KEY}",
            ) from None
        if enterprise is not None and enterprise.strip().lower() != scope["enterprise"]:
            raise ConflictError(
                f"{PIN_FILE} pins this folder to {scope['slug']}, which is not in {enterprise!r}.",
                "To replace the pin, add --project KEY.",
            )
        return scope

    def new_scope(self, enterprise: str | None, key: str | None) -> dict[str, Any]:
        slug = self._usual_enterprise() if enterprise is None else self._enterprise(enterprise)
        if key is not None:
            project = self._ensure("project", key, {"key": key}, f"{slug}/")
        else:
            # The embedded store gives each repository a project, unless the enterprise is in doubt.
            with suppress(InvalidError, NotFoundError):
                if (scope := self.here("scope_get"))["enterprise"] == slug and scope["project"]:
                    return scope
            project = self._project_named_after_folder(slug)
        return self.anywhere("scope_get", scope=f"{slug}/{project['key']}")

    def approve(self, agent: str, scope: str) -> None:
        with suppress(NotFoundError):
            if self.anywhere("member_get", {"id": agent}, scope=scope)["approved"]:
                return
        self.anywhere("member_approve", {"name": agent}, scope=scope)

    def approval_request(self, agent: str, enterprise: str) -> str:
        """What to tell a member who may not approve agents."""
        admins = self.anywhere("member_list", {"role": "admin"}, scope=f"{enterprise}/")["items"]
        names = ", ".join(each["name"] for each in admins if each["kind"] == "person" and each["approved"])
        admin = f"an admin ({names})" if names else "an admin"
        return (
            f"{agent} is not approved yet, and your key cannot approve it. Ask {admin} "
            f"to run: todo-engine member approve {agent} --scope {enterprise}"
        )

    def _ensure(self, kind: str, name: str, fields: dict[str, str], scope: str) -> dict[str, Any]:
        with suppress(NotFoundError):
            return self.anywhere(f"{kind}_get", {"id": name}, scope=scope)
        # A conflict means that another init has just made it.
        with suppress(ConflictError):
            self.anywhere(f"{kind}_create", fields, scope=None if kind == "enterprise" else scope)
        return self.anywhere(f"{kind}_get", {"id": name}, scope=scope)

    def _enterprise(self, slug: str) -> str:
        # With the slash it can only be an enterprise, and not a project of the same name.
        return str(self._ensure("enterprise", slug, {"slug": slug}, f"{slug}/")["slug"])

    def _usual_enterprise(self) -> str:
        with suppress(InvalidError, NotFoundError):
            return str(self.here("enterprise_get")["slug"])
        with suppress(InvalidError):
            return str(self.anywhere("enterprise_get")["slug"])
        slugs = [each["slug"] for each in self.anywhere("enterprise_list")["items"]]
        if len(slugs) > 1:
            raise InvalidError(
                "This store has several enterprises.", f"Name one with --enterprise. {choices_hint(slugs)}"
            )
        return str(slugs[0]) if slugs else self._enterprise(FIRST_ENTERPRISE)

    def _project_named_after_folder(self, slug: str) -> dict[str, Any]:
        repository = self.folder.repository or self.folder.root
        key = re.sub(r"^[^A-Z]+|[^A-Z0-9]", "", repository.name.upper())[:LONGEST_DERIVED_KEY]
        if not key:
            raise InvalidError(f"No project key can be made from {repository.name!r}.", ASK_FOR_KEY)
        # Inits of this folder share one project, while another folder of the same name gets a conflict.
        once = f"init-{sha256(os.fsencode(repository)).hexdigest()}"
        fields = {"key": key, "name": repository.name, "idempotency_key": once}
        try:
            return self.anywhere("project_create", fields, scope=f"{slug}/")
        except ConflictError:
            raise ConflictError(
                f"The project {key} already exists, and may belong to another folder.",
                f"Run `todo-engine init --project {key}` to use it, or give another key.",
            ) from None
