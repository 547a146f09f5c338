"""The three-way merge, as pure rules on a pair's last synced values."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

from todo_engine_github.syncing.state import Pair
from todo_engine_github.syncing.tracker import SCALARS, SETS, Step, Values


def digest(text: str) -> str:
    return blake2b(text.strip().encode(), digest_size=8).hexdigest()


def without(entries: Iterable[str] | None, others: Iterable[str] | None) -> list[str]:
    """Labels match in any letter case, on both sides."""
    folded = {each.casefold() for each in others or ()}
    return [each for each in entries or () if each.casefold() not in folded]


def _steps(field: str, before: Any, after: Any) -> Iterator[Step]:
    if field in SETS:
        yield from (Step(field, each, False) for each in without(before, after))
        yield from (Step(field, each) for each in without(after, before))
    elif before != after:
        yield Step(field, after)


def incoming(pair: Pair, remote: Values) -> list[Step]:
    """What the tracker has changed, among the fields that `remote` has."""
    return [step for field in remote for step in _steps(field, pair.theirs.get(field), remote[field])]


def outgoing(pair: Pair, local: Values) -> list[Step]:
    """What has changed here. The state comes last, so that an issue is complete when it closes."""
    return [step for field in (*SETS, *SCALARS) for step in _steps(field, pair.our(field), local[field])]


def shows(values: Values, step: Step) -> bool:
    if step.field in SETS:
        return step.adds != bool(without([step.value], values[step.field]))
    return bool(values[step.field] == step.value)


def _applied(before: Any, step: Step) -> Any:
    if step.field not in SETS:
        return step.value
    return sorted([*without(before, [step.value]), *([step.value] if step.adds else [])])


def settle(pair: Pair, *, ours: Step | None, theirs: Step | None) -> None:
    """Record that a step has been taken on one side or both, so that it is no longer a change."""
    field = next(step.field for step in (ours, theirs) if step)
    our, their = pair.our(field), pair.theirs.get(field)
    pair.agree(field, _applied(our, ours) if ours else our, _applied(their, theirs) if theirs else their)
