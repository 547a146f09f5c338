"""Who holds a task, and for how long."""

from datetime import datetime

from todo_engine.domain.items import Item
from todo_engine.domain.members import Identity
from todo_engine.domain.records import evolve
from todo_engine.domain.values import Level, Status


def is_held(level: Level, status: Status) -> bool:
    """A task in progress always has a holder, and nothing else has one."""
    return level == "task" and status == "in_progress"


def has_lapsed(item: Item, now: datetime) -> bool:
    return item.lease_until is not None and item.lease_until <= now


def has_live_claim(item: Item, now: datetime) -> bool:
    return item.holder is not None and not has_lapsed(item, now)


def is_holder(item: Item, identity: Identity) -> bool:
    return (item.holder, item.holder_for) == identity.pair


def may_move_on(item: Item, identity: Identity, now: datetime) -> bool:
    """A task under a live claim is for its holder, or the person that it acts for, to move on."""
    return (
        not has_live_claim(item, now) or is_holder(item, identity) or (item.holder_for, None) == identity.pair
    )


def claimed(item: Item, identity: Identity, session: str, now: datetime, until: datetime | None) -> Item:
    holder, holder_for = identity.pair
    return evolve(
        item, holder=holder, holder_for=holder_for, claim_session=session, claimed_at=now, lease_until=until
    )


def unclaimed(item: Item) -> Item:
    return evolve(item, holder=None, holder_for=None, claim_session=None, claimed_at=None, lease_until=None)
