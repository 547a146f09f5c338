"""Item numbers, which a project never gives out twice."""

from todo_engine.domain.items import Item
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import equal
from todo_engine.runtime.ledger import Ledger


def next_number(ledger: Ledger, project: ProjectRecord) -> int:
    # A deleted item keeps its row, and one that moves away leaves `retired_number`.
    highest = ledger.store.aggregate(Item, "max", "number", equal("project", project.pk))
    return max(highest or 0, project.retired_number) + 1
