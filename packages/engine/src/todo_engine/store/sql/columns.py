"""Column types that give the same Python values on every database."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Any

import msgspec
from sqlalchemy import BigInteger, DateTime, Dialect, Integer, SmallInteger, Text, TypeDecorator
from sqlalchemy.types import TypeEngine

# On SQLite only a column declared INTEGER can be the row id; it holds 64 bits all the same.
Number = BigInteger().with_variant(Integer(), "sqlite")
# Compares byte by byte, so that ranges and sort orders do not depend on the server's locale.
Bytewise = Text().with_variant(Text(collation="C"), "postgresql")

Conversion = Callable[[Any], Any] | None


class Converted(TypeDecorator[Any]):
    """Hands SQLAlchemy one flat function each way. Its usual hooks cost three calls a value."""

    def conversions(self, dialect: Dialect) -> tuple[Conversion, Conversion]:
        """To the database and from it, for values that are not null."""
        raise NotImplementedError

    def bind_processor(self, dialect: Dialect) -> Conversion:
        return _passing_null(self.conversions(dialect)[0])

    def bind_all(self, dialect: Dialect, values: Sequence[Any]) -> Iterable[Any]:
        """A whole column. Its rows mostly share their values, such as a default or the time of the call."""
        if (convert := self.bind_processor(dialect)) is None:
            return values
        distinct = dict(zip(map(id, values), values, strict=True))
        converted = dict(zip(distinct, map(convert, distinct.values()), strict=True))
        return map(converted.__getitem__, map(id, values))

    def result_processor(self, dialect: Dialect, coltype: object) -> Conversion:
        return _passing_null(self.conversions(dialect)[1])


def _passing_null(convert: Conversion) -> Conversion:
    return None if convert is None else lambda value: None if value is None else convert(value)


class Moment(Converted):
    impl = DateTime(timezone=True)
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text() if dialect.name == "sqlite" else DateTime(timezone=True)

    def conversions(self, dialect: Dialect) -> tuple[Conversion, Conversion]:
        if dialect.name == "sqlite":
            return lambda at: at.astimezone(UTC).isoformat(timespec="microseconds"), datetime.fromisoformat
        return None, lambda at: at.astimezone(UTC)


class Day(Converted):
    """As ISO text. One PostgreSQL driver would store the last of all days as one that another cannot read."""

    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text(collation=None if dialect.name == "sqlite" else "C")

    def conversions(self, dialect: Dialect) -> tuple[Conversion, Conversion]:
        return date.isoformat, date.fromisoformat


class Ranked(Converted):
    """One of a few names, stored as its position so that an index sorts it."""

    impl = SmallInteger
    cache_ok = True

    def __init__(self, names: tuple[str, ...]) -> None:
        super().__init__()
        self.names = names

    def conversions(self, dialect: Dialect) -> tuple[Conversion, Conversion]:
        return self.names.index, self.names.__getitem__


class Json(Converted):
    """JSON kept as text. PostgreSQL's jsonb would reorder keys and respell numbers."""

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape

    def conversions(self, dialect: Dialect) -> tuple[Conversion, Conversion]:
        return lambda value: msgspec.json.encode(value).decode(), msgspec.json.Decoder(self.shape).decode
