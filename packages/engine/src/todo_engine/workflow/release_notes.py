"""A release's notes, from its finished items."""

import re

from todo_engine.domain.items import LIVE, ItemBrief
from todo_engine.domain.planning import ReleaseRecord
from todo_engine.domain.query import equal
from todo_engine.runtime.work import Work

SECTIONS = {"Features": ("epic", "story"), "Changes": ("task",), "Fixes": ("bug",)}
MOST_ITEMS = 300

_MARKUP = re.compile(r"([\\`*_\[\]<>&#|~!@$])")


def release_notes(work: Work, release: ReleaseRecord) -> str:
    done = equal("release", release.pk), equal("status", "done"), LIVE
    items = work.ledger.find(ItemBrief, *done, order=("priority", "order", "pk"), limit=MOST_ITEMS + 1)
    parts = [f"# {as_text(release.name)}", release.description.strip()]
    for heading, types in SECTIONS.items():
        if lines := [
            f"- {as_text(each.title)} ({each.key})" for each in items[:MOST_ITEMS] if each.type in types
        ]:
            parts += [f"## {heading}", "\n".join(lines)]
    if len(items) > MOST_ITEMS:
        parts.append(
            f"These are the first {MOST_ITEMS} items. work_item_list has them all, by release and status."
        )
    return "\n\n".join(filter(None, parts)) + "\n"


def as_text(title: str) -> str:
    """A title on one line of Markdown, with no markup of its own."""
    escaped = _MARKUP.sub(r"\\\1", " ".join(title.split()))
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+]))", r"\1\\", escaped)
