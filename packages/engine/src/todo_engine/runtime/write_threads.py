"""The threads on which a server writes. An enterprise that is locked can occupy only its share of them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from weakref import WeakValueDictionary

from todo_engine.domain.errors import TodoEngineError
from todo_engine.runtime.keys import API_KEY_PREFIX, CONTEXT_KEY_PREFIX, find_api_key, key_hash
from todo_engine.runtime.services import Services
from todo_engine.runtime.sign_in import claimed_enterprise, enterprise_of_code, read_token
from todo_engine.store.interface import WRITERS_AT_THE_LOCK

THREADS = 6


class WriteThreads:
    """Writes wait for their enterprise's lock, so they must not use the threads that reads do."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._threads = ThreadPoolExecutor(THREADS, "todo-engine-write")
        self._shares: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    async def run[T](self, credential: str, work: Callable[[], T]) -> T:
        """`credential` is the caller's API key, sign-in token or code, which `work` has yet to check."""
        loop, owner = asyncio.get_running_loop(), None
        if credential:
            owner = self._known_owner(credential) or await asyncio.to_thread(self._find_owner, credential)
        share = self._shares.setdefault((loop, owner), asyncio.Semaphore(WRITERS_AT_THE_LOCK))
        await share.acquire()
        done = loop.run_in_executor(self._threads, work)
        # A caller that gives up does not free the thread.
        done.add_done_callback(lambda _: share.release())
        return await asyncio.shield(done)

    def _known_owner(self, credential: str) -> int | None:
        """Its enterprise, where that is known without a read."""
        if credential.startswith(API_KEY_PREFIX):
            known = self._services.api_keys.get(key_hash(credential))
            return known.enterprise if known else None
        return claimed_enterprise(self._services, credential)

    def _find_owner(self, credential: str) -> int | None:
        """None for one that is not valid, which the work will refuse in its own way."""
        services = self._services
        with suppress(TodoEngineError):
            if credential.startswith(API_KEY_PREFIX):
                return find_api_key(services.store, services.api_keys, credential).enterprise
            if credential.startswith(CONTEXT_KEY_PREFIX):
                return enterprise_of_code(services, credential)
            return read_token(services, credential).enterprise
        return None

    def close(self) -> None:
        """Wait for the writes that have begun."""
        self._threads.shutdown()
