"""Keeps stores sound across `fork`, as under gunicorn's `--preload`, Celery and multiprocessing."""

import os
from typing import Protocol
from weakref import WeakSet


class Forkable(Protocol):
    def before_fork(self) -> None: ...
    def after_fork_in_child(self) -> None: ...


_stores: WeakSet[Forkable] = WeakSet()


def guard_across_fork(store: Forkable) -> None:
    _stores.add(store)


def _before() -> None:
    for store in list(_stores):
        store.before_fork()


def _in_child() -> None:
    for store in list(_stores):
        store.after_fork_in_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_child=_in_child)
