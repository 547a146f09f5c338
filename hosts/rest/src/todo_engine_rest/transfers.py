"""The routes whose body or answer is a file: imports and exports."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from todo_engine import InvalidError, Todo, TodoEngineError, as_json
from todo_engine_importers.writers import EXPORT_FORMATS, Write, export, export_format
from todo_engine_rest.arguments import only, read_query
from todo_engine_rest.calls import Call
from todo_engine_rest.exchange import Exchange, Reply
from todo_engine_rest.guards import logger
from todo_engine_rest.uploads import LARGEST_UPLOAD, import_upload

# A transfer takes seconds and much memory. These get few threads, and their own.
THREADS = 2
CHUNK = 256 * 1024
POLL_SECONDS = 0.05


class ImportQuery(msgspec.Struct):
    filename: Annotated[str, Meta(description="The file's name, such as tasks.json.")]
    project: Annotated[str | None, Meta(description="Import into this project, not the scope's.")] = None
    scope: Annotated[str | None, Meta(description="acme or WEB.")] = None
    split: Annotated[bool, Meta(description="Import into the projects that the file names.")] = False
    dry_run: Annotated[bool, Meta(description="Report what would happen, and write nothing.")] = False
    format: Annotated[str | None, Meta(description="The format, where it is not recognised.")] = None
    date_order: Annotated[Literal["dmy", "mdy"] | None, Meta(description="How to read 03/04/25.")] = None
    encoding: Annotated[str | None, Meta(description="Such as cp1252, where the guess is wrong.")] = None
    saved_at: Annotated[
        datetime | None, Meta(description="When the file was saved, to tell an older one from a newer.")
    ] = None


class ExportQuery(msgspec.Struct):
    format: Annotated[str, Meta(description=f"One of {', '.join(EXPORT_FORMATS)}.")] = "jsonl"
    project: Annotated[str | None, Meta(description="Only this project.")] = None


class Transfers:
    def __init__(self, admit: Callable[[Exchange], Call]) -> None:
        self._admit, self._threads = admit, ThreadPoolExecutor(THREADS, "todo-engine-rest-transfer")

    async def upload(self, exchange: Exchange, _: list[bytes]) -> None:
        todo, query = await asyncio.to_thread(_opened, self._admit(exchange), ImportQuery)
        options = msgspec.structs.asdict(query)
        options["correlation_id"] = exchange.correlation_id
        with TemporaryDirectory(prefix="todo-engine-upload-") as folder:
            spool = Path(folder, "body")
            with spool.open("wb") as stream:
                async for chunk in exchange.chunks(LARGEST_UPLOAD):
                    stream.write(chunk)
            report = await asyncio.wrap_future(self._threads.submit(import_upload, todo, spool, **options))
        await exchange.reply(Reply(msgspec.json.encode(as_json(report))))

    async def download(self, exchange: Exchange, _: list[bytes]) -> None:
        todo, query = await asyncio.to_thread(_opened, self._admit(exchange), ExportQuery)
        kind = export_format(query.format)
        headers = {
            "content-type": kind.media_type,
            "content-disposition": f'attachment; filename="todo-engine{kind.suffix}"',
            "cache-control": "no-store",
        }
        work = partial(export, todo, format=query.format, project=query.project)
        try:
            await self._stream(exchange, headers, work)
        except TodoEngineError as error:
            if exchange.status is not None:
                # The response is left unfinished, which is all that the client can still be told.
                logger.warning("An export was cut short: %s", error.message)
            raise

    async def _stream(
        self, exchange: Exchange, headers: dict[str, str], work: Callable[[Write], object]
    ) -> None:
        """Send a file as it grows, so that a slow client holds no thread and no transaction."""
        with (
            TemporaryDirectory(prefix="todo-engine-export-") as folder,
            # Once this is closed, the work ends at its next write.
            Path(folder, "export").open("wb") as sink,
            Path(folder, "export").open("rb") as tail,
        ):
            job = asyncio.wrap_future(self._threads.submit(work, sink.write))
            leaving = asyncio.create_task(exchange.client_leaves())
            either: list[asyncio.Future[Any]] = [job, leaving]
            try:
                while not leaving.done():
                    if is_whole := job.done():
                        job.result()
                        sink.flush()
                    chunk = tail.read(CHUNK)
                    if chunk or is_whole:
                        if exchange.status is None:
                            await exchange.start(200, headers)
                        await exchange.write(chunk, more=bool(chunk))
                        if not chunk:
                            return
                    await asyncio.wait(
                        either, timeout=0 if chunk else POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
                    )
            finally:
                for each in either:
                    each.cancel()


def _opened[Q: msgspec.Struct](call: Call, kind: type[Q]) -> tuple[Todo, Q]:
    """The caller, whose keys have been checked, and the query."""
    with call.session() as todo:
        todo.verify()
    given = only(read_query(call.exchange), kind.__struct_fields__, "The query")
    try:
        return todo, msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidError(
            f"The query is not valid: {str(error)[:200]}.", f"It takes {', '.join(kind.__struct_fields__)}."
        ) from None
