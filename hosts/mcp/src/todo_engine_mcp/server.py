"""The MCP server, whatever the transport: a request is at most one trip to a worker thread."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.context import CallNext, HandlerResult
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from todo_engine import (
    RESOURCES,
    Todo,
    TooLargeError,
    UnauthorizedError,
    __version__,
    as_json,
)
from todo_engine_mcp.errors import as_protocol_error, logger, protocol_error, refusal
from todo_engine_mcp.instructions import LOOP
from todo_engine_mcp.prompts import PROMPTS, find_prompt
from todo_engine_mcp.resources import ResourceRead, list_resources, list_templates
from todo_engine_mcp.sessions import Context, Sessions
from todo_engine_mcp.subscriptions import Subscribers
from todo_engine_mcp.tool_calls import ToolCall, tool_result, with_way_to_call
from todo_engine_mcp.tool_list import CONTEXT_KEY, list_tools
from todo_engine_mcp.workers import Workers, check_size, on_worker, start_workers


def build_server(
    sessions: Sessions, *, tools: Sequence[str] = (), can_subscribe: bool = True, reads_inline: bool = False
) -> Server[Workers]:
    """`reads_inline` runs the tools that only read on the event loop, where other requests wait for them."""
    handlers = _Handlers(
        sessions, list_tools(tools, with_key=sessions.requires_key), reads_inline=reads_inline
    )
    server = Server(
        "todo-engine",
        version=__version__,
        lifespan=lambda _: start_workers(sessions.engine),
        # No tool has an argument in a header. Without this, each HTTP call would list the tools to see.
        get_tool_input_schema=lambda _: None,
        on_list_tools=handlers.list_tools,
        # The SDK takes a dict for any result, though this argument's type does not say so.
        on_call_tool=handlers.call_tool,  # type: ignore[arg-type]
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_templates,
        on_read_resource=handlers.read_resource,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
        on_completion=handlers.complete,
        on_subscribe_resource=handlers.subscribers.subscribe if can_subscribe else None,
        on_unsubscribe_resource=handlers.subscribers.unsubscribe if can_subscribe else None,
        on_subscriptions_listen=handlers.subscribers.listen,
    )
    # This also drops the SDK's tracing, which costs every call and has no exporter here.
    server.middleware = [handlers.handshake]
    return server


class _Handlers:
    def __init__(self, sessions: Sessions, tools: list[dict[str, Any]], *, reads_inline: bool) -> None:
        self._sessions, self._reads_inline = sessions, reads_inline
        self.subscribers = Subscribers(self._session)
        self._tools = types.ListToolsResult.model_validate({"tools": tools})
        self._resources = types.ListResourcesResult(resources=list_resources())
        self._templates = types.ListResourceTemplatesResult(resource_templates=list_templates())
        self._prompts = types.ListPromptsResult(prompts=[each.listed() for each in PROMPTS.values()])
        self._offer = {
            "tools": [tool["name"] for tool in tools],
            "resources": [each.uri for each in RESOURCES],
        }

    async def handshake(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        greeting = "server/discover" if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS else "initialize"
        if ctx.method != greeting or ctx.request_id is None:
            return await call_next(ctx)
        session: dict[str, Any] = {}

        def greet() -> None:
            if sent := self._resumed(ctx):
                sent.verify()
            todo = self._sessions.greet(ctx)
            session[CONTEXT_KEY] = todo.context_key
            session["scope"] = as_json(todo.scope.get())

        session |= await self._admit(ctx, greet)
        result = await call_next(ctx)
        assert isinstance(result, dict)
        return result | {
            "instructions": LOOP + self._sessions.advice(session.get(CONTEXT_KEY)),
            "_meta": result.get("_meta", {}) | session | self._offer,
        }

    async def list_tools(self, ctx: Context, _: object) -> types.ListToolsResult:
        return await self._listing(ctx, self._tools)

    async def list_resources(self, ctx: Context, _: object) -> types.ListResourcesResult:
        return await self._listing(ctx, self._resources)

    async def list_templates(self, ctx: Context, _: object) -> types.ListResourceTemplatesResult:
        return await self._listing(ctx, self._templates)

    async def list_prompts(self, ctx: Context, _: object) -> types.ListPromptsResult:
        return await self._listing(ctx, self._prompts)

    async def get_prompt(self, ctx: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        with as_protocol_error(ctx.protocol_version):
            await on_worker(ctx, lambda: self._session(ctx).verify())
            return find_prompt(params.name).filled(params.arguments or {})

    async def call_tool(self, ctx: Context, params: types.CallToolRequestParams) -> dict[str, Any]:
        try:
            call = ToolCall.read(params.name, params.arguments or {}, ctx.meta or {})
            run = partial(self._run, ctx, call)
            if not (call.writes or self._reads_inline):
                return tool_result(await on_worker(ctx, run))
            check_size(ctx)
            if call.writes:
                return tool_result(await ctx.lifespan_context.writes.run(self._sessions.api_key(ctx), run))
            return tool_result(run())
        except Exception as error:
            return tool_result(with_way_to_call(refusal(error), self._offer["tools"]), is_error=True)

    def _run(self, ctx: Context, call: ToolCall) -> Any:
        todo = self._resumed(ctx, call.keys)
        return call.run(todo) if todo else self._sessions.call_without_key(ctx, call)

    async def read_resource(
        self, ctx: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        with as_protocol_error(ctx.protocol_version):
            read = ResourceRead.of(params.uri)
            return await on_worker(ctx, lambda: read.run(self._session(ctx, read.keys)))

    async def complete(self, ctx: Context, params: types.CompleteRequestParams) -> types.CompleteResult:
        def suggest() -> tuple[str, ...]:
            if not isinstance(params.ref, types.ResourceTemplateReference):
                return find_prompt(params.ref.name).suggest(self._session(ctx), params.argument)
            read = ResourceRead.of(params.ref.uri)
            todo = self._session(ctx, read.keys)
            return todo.suggest(read.uri, params.argument.name, params.argument.value)

        with as_protocol_error(ctx.protocol_version):
            values = await on_worker(ctx, suggest)
        return types.CompleteResult(completion=types.Completion(values=list(values)))

    async def _listing[T](self, ctx: Context, result: T) -> T:
        await self._admit(ctx, lambda: self._session(ctx).verify())
        return result

    async def _admit(self, ctx: Context, check: Callable[[], None]) -> dict[str, Any]:
        """Refuse the request if it is itself at fault; give any other failure as `error`.

        An IDE whose handshake or tool list fails does not try again when the database is back.
        """
        try:
            await on_worker(ctx, check)
        except Exception as cause:
            error = refusal(cause)
            if isinstance(error, UnauthorizedError | TooLargeError):
                raise protocol_error(error, ctx.protocol_version) from None
            logger.warning("Calls will fail until this is mended: %s (%s)", error.message, error.hint)
            return {"error": error.as_json()}
        return {}

    def _session(self, ctx: Context, keys: Sequence[Any] = ()) -> Todo:
        return self._resumed(ctx, keys) or self._sessions.carried(ctx)

    def _resumed(self, ctx: Context, keys: Sequence[Any] = ()) -> Todo | None:
        """The session of the last key sent, which the caller checks. The other keys are checked here."""
        meta: Any = ctx.meta or {}
        todo = None
        for key in (meta.get(CONTEXT_KEY), *keys):
            if key is not None:
                if todo:
                    todo.verify()
                todo = self._sessions.resume(ctx, key)
        return todo
