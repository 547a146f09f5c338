"""Idempotency: a repeated call gets the first result and writes nothing."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from hashlib import sha256
from typing import Any

import msgspec
from attrs import evolve

from todo_engine.domain.errors import ConflictError, quoted
from todo_engine.domain.journal import Receipt
from todo_engine.domain.query import Compare, equal
from todo_engine.runtime.definition import Operation
from todo_engine.runtime.work import Work

KEPT_FOR = timedelta(days=1)


def once(
    work: Work, operation: Operation, key: str, arguments: Mapping[str, Any], run: Callable[[], Any]
) -> Any:
    ledger, oldest, seen = work.ledger, work.now - KEPT_FOR, work.identity.projects
    owned_key, fingerprint = _digest([work.identity.pair, key]), _digest([operation.name, arguments])
    receipt = ledger.first(Receipt, equal("key", owned_key), Compare("created_at", ">", oldest))
    if receipt is None:
        result = run()
        ledger.store.delete(Receipt, Compare("created_at", "<=", oldest))
        secret = getattr(result, "SECRET", None)
        encoded = msgspec.json.encode(evolve(result, **{secret: None}) if secret else result).decode()
        ledger.add(
            Receipt(
                key=owned_key,
                fingerprint=fingerprint,
                scope=_scope(work) if work.has_used_scope else None,
                projects=None if seen is None else tuple(sorted(seen)),
                result=encoded,
                created_at=work.now,
            )
        )
        return result
    # Before the arguments are compared, or the answer would confirm a guess at them.
    if not work.identity.sees_all(receipt.projects):
        raise ConflictError(
            f"The idempotency_key {quoted(key)} was used with rights to more projects than you have now.",
            "That call took effect, but its result is not shown. For another call, use a new key.",
        )
    if receipt.fingerprint != fingerprint or (receipt.scope is not None and receipt.scope != _scope(work)):
        raise ConflictError(
            f"The idempotency_key {quoted(key)} was used for a different call, or in another scope.",
            "Repeat that call exactly, or use a new key.",
        )
    return msgspec.json.decode(receipt.result, type=operation.result_type)


def _scope(work: Work) -> str:
    narrowest = work.focus.item or work.focus.project
    return narrowest.uuid if narrowest else ""


def _digest(value: Any) -> str:
    return sha256(msgspec.json.encode(value, order="sorted", enc_hook=repr)).hexdigest()
