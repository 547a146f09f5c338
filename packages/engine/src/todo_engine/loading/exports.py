"""Our own format: JSON Lines, with a header, one stored record a line, and a last line that counts them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

import msgspec

from todo_engine.domain.counts import Flow, Tally
from todo_engine.domain.enterprises import EnterpriseRecord
from todo_engine.domain.errors import InvalidError
from todo_engine.domain.items import CommentRecord, Item, LinkRecord
from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.members import MemberRecord
from todo_engine.domain.origins import Bookmark, Origin
from todo_engine.domain.planning import PLAIN_KINDS
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import After, Among, Condition, equal
from todo_engine.domain.records import Alias, Record
from todo_engine.runtime.work import Work

FORMAT, VERSION = "todo-engine", 1
BATCH = 2_000
# In the order of the file, each with its key. Keys, sessions and idempotency receipts stay behind.
EXPORTED: Mapping[type[Record], tuple[str, ...]] = {
    **dict.fromkeys(
        (EnterpriseRecord, MemberRecord, ProjectRecord, *PLAIN_KINDS.values(), Item, CommentRecord), ("pk",)
    ),
    LinkRecord: ("source", "type", "target"),
    Alias: ("space", "name"),
    Origin: ("source", "ref"),
    Bookmark: ("project", "space", "key"),
    Tally: ("facet", "project", "owner", "status", "priority", "level", "type", "blocked"),
    Flow: ("owner", "day", "status"),
    ChangeRecord: ("cursor",),
}


class Header(msgspec.Struct, kw_only=True):
    format: str
    version: int
    exported_at: datetime
    enterprise: str
    enterprise_id: str
    # None where it is the whole enterprise.
    project: str | None


class _Line(msgspec.Struct):
    record: str
    count: int = 0


def write_export(work: Work, project: ProjectRecord | None, write: Callable[[bytes], object]) -> int:
    """Gives the number of items."""
    encoder, enterprise, counts = msgspec.json.Encoder(), work.ledger.enterprise, dict.fromkeys(EXPORTED, 0)
    header = Header(
        format=FORMAT,
        version=VERSION,
        exported_at=work.now,
        enterprise=enterprise.slug,
        enterprise_id=enterprise.uuid,
        project=project.key if project else None,
    )
    write(encoder.encode_lines([header]))
    for kind, where in (_of_project(work, project) if project else dict.fromkeys(EXPORTED, ())).items():
        order, after = EXPORTED[kind], list[Condition]()
        while records := work.ledger.store.find(kind, *where, *after, order=order, limit=BATCH):
            rows = [{"record": kind.KIND, **vars(record)} for record in records]
            if kind is EnterpriseRecord:
                rows[0]["signing_secret"] = ""
            if project and kind is MemberRecord:
                # A project takes its people's names along, and not their rights.
                rows = [
                    row | {"projects": [], "members": [], "role": "viewer", "approved": False} for row in rows
                ]
            write(encoder.encode_lines(rows))
            counts[kind] += len(records)
            after = [After(order, tuple(getattr(records[-1], field) for field in order))]
    write(encoder.encode_lines([_Line("end", sum(counts.values()))]))
    return counts[Item]


def _of_project(work: Work, project: ProjectRecord) -> dict[type[Record], tuple[Condition, ...]]:
    here = (equal("project", project.pk),)
    parts: dict[type[Record], tuple[Condition, ...]] = {
        MemberRecord: (),
        ProjectRecord: (equal("pk", project.pk),),
        **dict.fromkeys((*PLAIN_KINDS.values(), Item, CommentRecord), here),
        LinkRecord: (Among("source", Item, "pk", here), Among("target", Item, "pk", here)),
    }
    # The stored journal can name other projects, which `change_list` would hide.
    return parts | ({ChangeRecord: here} if work.identity.projects is None else {})


def read_export(lines: Iterable[bytes]) -> tuple[Header, Iterator[Record]]:
    """The records are read as they are asked for. A fault, or a missing end, raises `InvalidError` then."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    header: Header = _decoded(*next(numbered, (1, b"")), msgspec.json.Decoder(Header))
    if header.format != FORMAT or header.version != VERSION:
        raise InvalidError(
            f"The file is version {header.version} of {header.format!r}, and this reads version {VERSION}.",
            "Upgrade todo-engine.",
        )
    return header, _records(numbered)


def _records(numbered: Iterator[tuple[int, bytes]]) -> Iterator[Record]:
    decoders, naming = (
        {kind.KIND: msgspec.json.Decoder(kind) for kind in EXPORTED},
        msgspec.json.Decoder(_Line),
    )
    number = 1
    for count, (number, line) in enumerate(numbered):
        named: _Line = _decoded(number, line, naming)
        if named.record == "end":
            if named.count != count or next(numbered, None):
                raise _fault(number, f"it counts {named.count:,} records, and the file has other than that")
            return
        if named.record not in decoders:
            raise _fault(number, f"there is no kind of record {named.record!r}")
        yield _decoded(number, line, decoders[named.record])
    raise _fault(number, "the file ends here, before its last line, so it has been cut short")


def _decoded(number: int, line: bytes, decoder: msgspec.json.Decoder[Any]) -> Any:
    try:
        return decoder.decode(line)
    except (ValueError, RecursionError) as error:
        raise _fault(number, str(error)) from None


def _fault(number: int, reason: str) -> InvalidError:
    return InvalidError(
        f"Line {number:,} of the export cannot be read: {reason}.", "Nothing was written. Export it again."
    )
