"""The threads on which a server writes. An enterprise that is locked can occupy only its share of them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakValueDictionary

from todo_engine.runtime.keys import API_KEY_PREFIX, key_hash
from todo_engine.runtime.services import Services
from todo_engine.runtime.sign_in import claimed_enterprise

T = TypeVar("T")
# Of an enterprise's, one holds its lock and one waits for it.
THREADS, SHARE = 6, 2


class WriteThreads:
    """Writes wait for their enterprise's lock, so they must not use the threads that reads do."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._threads = ThreadPoolExecutor(THREADS, "todo-engine-write")
        self._shares: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, credential: str, work: Callable[[], T]) -> T:
        """`credential` is the caller's API key or sign-in token, which `work` has yet to check."""
        loop = asyncio.get_running_loop()
        share = self._shares.setdefault((loop, self._owner(credential)), asyncio.Semaphore(SHARE))
        await share.acquire()
        done = loop.run_in_executor(self._threads, work)
        # A caller that gives up does not free the thread.
        done.add_done_callback(lambda _: share.release())
        return await asyncio.shield(done)

    def _owner(self, credential: str) -> object:
        """Its enterprise, where that is known without a read."""
        if credential.startswith(API_KEY_PREFIX):
            known = self._services.api_keys.get(key_hash(credential))
            return known.enterprise if known else credential
        return (credential and claimed_enterprise(self._services, credential)) or credential

    def close(self) -> None:
        """Wait for the writes that have begun."""
        self._threads.shutdown()
