"""Subscriptions: a connection holds them after a handshake, and a listen request does without one."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mcp import types
from mcp.server.subscriptions import SUBSCRIPTION_ID_META_KEY

from todo_engine import InvalidError, Todo, TooLargeError
from todo_engine_mcp.errors import as_protocol_error, refusal
from todo_engine_mcp.feeds import Feed, Send
from todo_engine_mcp.resources import ResourceRead
from todo_engine_mcp.sessions import Context
from todo_engine_mcp.workers import on_worker

# For one session. Each reads its resources again after every write.
MOST_FEEDS = 32
STATE_KEY = "todo-engine/subscriptions"


class _Held:
    """The feeds of one connection, each with the task that runs it."""

    def __init__(self) -> None:
        self.tasks: dict[Feed, asyncio.Task[None]] = {}
        # So that an unsubscribe cannot overtake the subscribe before it.
        self.turn = asyncio.Lock()

    @classmethod
    def of(cls, ctx: Context) -> _Held:
        # The SDK keeps state and clean-up for each connection, but gives handlers no public way to them.
        connection = ctx.session._connection
        if STATE_KEY not in connection.state:
            connection.state[STATE_KEY] = created = cls()
            connection.exit_stack.push_async_callback(lambda: created.stop(list(created.tasks)))
        held: _Held = connection.state[STATE_KEY]
        return held

    async def stop(self, feeds: Sequence[Feed]) -> None:
        tasks = [self.tasks.pop(feed) for feed in feeds]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class Subscribers:
    """`find_session` gives a request's session from the keys in its URIs, as it does for a read."""

    def __init__(self, find_session: Callable[[Context, Sequence[Any]], Todo]) -> None:
        self._find_session = find_session
        self._running: dict[str | None, set[Feed]] = {}

    async def subscribe(self, ctx: Context, params: types.SubscribeRequestParams) -> types.EmptyResult:
        held, read = _Held.of(ctx), ResourceRead.of(params.uri)
        async with held.turn:
            with as_protocol_error(ctx.protocol_version):
                todo = await self._session(ctx, read.keys)
                await held.stop([feed for feed, task in held.tasks.items() if task.done()])
                feed = next((each for each in held.tasks if each.context_key == todo.context_key), None)
                if feed is None:
                    self._require_room(todo.context_key)
                    feed = Feed(todo)
                await on_worker(ctx, lambda: feed.add(read))
            if feed not in held.tasks:
                held.tasks[feed] = asyncio.create_task(self._run(feed, ctx.session.send_resource_updated))
        return types.EmptyResult()

    async def unsubscribe(self, ctx: Context, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        held = _Held.of(ctx)
        async with held.turn:
            with as_protocol_error(ctx.protocol_version):
                await self._session(ctx, ResourceRead.of(params.uri).keys)
            for feed in held.tasks:
                feed.remove(params.uri)
            await held.stop([feed for feed in held.tasks if not feed])
        return types.EmptyResult()

    async def listen(
        self, ctx: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        meta: Any = {SUBSCRIPTION_ID_META_KEY: ctx.request_id}
        wanted = params.notifications
        reads = [ResourceRead.of(uri) for uri in wanted.resource_subscriptions or ()]
        # The lists never change, so a wish to hear of that is met by saying nothing.
        honored = types.SubscriptionFilter(
            tools_list_changed=wanted.tools_list_changed or None,
            prompts_list_changed=wanted.prompts_list_changed or None,
            resources_list_changed=wanted.resources_list_changed or None,
            resource_subscriptions=wanted.resource_subscriptions or None,
        )

        async def send(uri: str) -> None:
            update = types.ResourceUpdatedNotificationParams(uri=uri, _meta=meta)
            await ctx.session.send_notification(
                types.ResourceUpdatedNotification(params=update), ctx.request_id
            )

        with as_protocol_error(ctx.protocol_version):
            feed = await self._feed_of(ctx, reads)
            self._require_room(feed.context_key)
            with self._registered(feed):
                accepted = types.SubscriptionsAcknowledgedNotificationParams(
                    notifications=honored, _meta=meta
                )
                await ctx.session.send_notification(
                    types.SubscriptionsAcknowledgedNotification(params=accepted), ctx.request_id
                )
                await feed.run(send)
        return types.SubscriptionsListenResult(_meta=meta)

    async def _feed_of(self, ctx: Context, reads: Sequence[ResourceRead]) -> Feed:
        keys = list({key for read in reads for key in read.keys})
        if len(keys) > 1:
            raise InvalidError("These URIs have different context keys.", "Open a stream for each session.")
        feed = Feed(await self._session(ctx, keys))

        def add_all() -> None:
            for read in reads:
                feed.add(read)

        await on_worker(ctx, add_all)
        return feed

    async def _session(self, ctx: Context, keys: Sequence[Any]) -> Todo:
        def verified() -> Todo:
            todo = self._find_session(ctx, keys)
            todo.verify()
            return todo

        return await on_worker(ctx, verified)

    async def _run(self, feed: Feed, send: Send) -> None:
        try:
            with self._registered(feed):
                await feed.run(send)
        except Exception as error:
            # These revisions cannot tell a client that its subscriptions are over, so it is only logged.
            refusal(error)

    def _require_room(self, context_key: str | None) -> None:
        if len(self._running.get(context_key, ())) >= MOST_FEEDS:
            raise TooLargeError(
                f"The limit is {MOST_FEEDS} streams for a session.", "Close some, or put several URIs in one."
            )

    @contextmanager
    def _registered(self, feed: Feed) -> Iterator[None]:
        feeds = self._running.setdefault(feed.context_key, set())
        feeds.add(feed)
        try:
            yield
        finally:
            feeds.remove(feed)
            if not feeds:
                del self._running[feed.context_key]
