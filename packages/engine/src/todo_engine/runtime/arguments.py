"""From a type annotation to a reader for its values, and the JSON Schema that describes them.

Input is read the way people and models write it. The schemas keep to the plain keywords that every
MCP client accepts, so they show the usual form of a value and not each one that is read.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from enum import Enum
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict
from uuid import UUID

import msgspec
from attrs import evolve, frozen

from todo_engine.domain.errors import InvalidError, TodoEngineError, TooLargeError, choices_hint, quoted
from todo_engine.domain.values import LIST_LIMIT, Filled, Limit

Reader = Callable[[Any, str], Any]
LARGEST_NUMBER = 2**53
DEEPEST_JSON = 32
MOST_ERRORS = 10

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_SPELLINGS = {
    "canceled": "cancelled",
    "createdat": "created",
    "id": "created",
    "updatedat": "updated",
    "duedate": "due",
}
_EXPECTED: Mapping[Any, tuple[str, dict[str, str]]] = {
    bool: ("true or false", {"type": "boolean"}),
    int: ("a whole number", {"type": "integer"}),
    float: ("a number", {"type": "number"}),
    date: ("a date such as 2027-03-31", {"type": "string"}),
    datetime: ("a time such as 2027-03-31T14:00:00Z", {"type": "string"}),
}


@frozen
class Shape:
    """`read` takes a value and the name to give it in an error."""

    read: Reader
    schema: dict[str, Any]
    nullable: bool = False


@frozen
class Fields:
    """The named values of a call, or of an object in one."""

    shapes: Mapping[str, Shape]
    required: tuple[str, ...]

    @property
    def schema(self) -> dict[str, Any]:
        properties = {name: shape.schema for name, shape in self.shapes.items()}
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": properties, **required}

    def read(self, given: Mapping[str, Any], owner: str, prefix: str = "") -> dict[str, Any]:
        values, errors = self.read_each(given, owner, prefix)
        if errors:
            raise errors[0]
        return values

    def read_each(
        self, given: Mapping[str, Any], owner: str, prefix: str = ""
    ) -> tuple[dict[str, Any], list[TodoEngineError]]:
        """The values that can be read, and an error for each that cannot."""
        values, errors = {}, list[TodoEngineError]()
        for name, value in given.items():
            if (shape := self.shapes.get(name)) is None:
                errors.append(
                    InvalidError(f"{owner} has no field {quoted(name)}.", choices_hint(self.shapes, name))
                )
            elif value is None and not shape.nullable:
                advice = "Give it a value." if name in self.required else "Give it a value, or leave it out."
                errors.append(InvalidError(f"{prefix}{name} cannot be null.", advice))
            else:
                try:
                    values[name] = shape.read(value, prefix + name)
                except TodoEngineError as error:
                    errors.append(error)
            if len(errors) >= MOST_ERRORS:
                break
        if missing := [name for name in self.required if name not in given]:
            errors.append(
                InvalidError(
                    f"{owner} needs {' and '.join(missing)}.", f"Add {', '.join(missing)} to the call."
                )
            )
        return values, errors


class AsGiven:
    """Marks a Python object that only the library can be given, and that is not read."""


class Unread:
    """Marks a list of objects that the operation reads itself, so as to report on all of them at once."""


@cache
def fields_of(typed_dict: Any) -> Fields:
    hints = get_type_hints(typed_dict, include_extras=True)
    shapes = {name: shape_of(hint) for name, hint in hints.items()}
    return Fields(shapes, tuple(name for name in hints if name in typed_dict.__required_keys__))


@cache
def shape_of(hint: Any) -> Shape:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated and AsGiven in parts:
        return Shape(lambda value, name: value, {"type": "object"})
    if origin is Annotated and Unread in parts:
        # A schema cannot refer to itself here, so a list that nests shows its entries' form only at the top.
        form = next((fields_of(each).schema for each in parts[1:] if is_typeddict(each)), {"type": "object"})
        notes = tuple(each for each in parts[1:] if isinstance(each, str))
        return _annotated(_list(Shape(lambda value, name: value, form)), notes)
    if origin is Annotated:
        return _annotated(shape_of(parts[0]), parts[1:])
    if origin is Union:
        return _union(parts)
    if origin is Literal:
        return _choice(parts)
    if origin is Sequence:
        return _list(shape_of(parts[0]))
    if origin is dict:
        return Shape(_read_json_object, {"type": "object"})
    if is_typeddict(hint):
        fields = fields_of(hint)
        return Shape(
            lambda value, name: fields.read(read_mapping(value, name), name, f"{name}."), fields.schema
        )
    if hint is str:
        return Shape(read_text, {"type": "string"})
    return _scalar(hint)


def _annotated(shape: Shape, notes: tuple[Any, ...]) -> Shape:
    for note in notes:
        if isinstance(note, str):
            shape = evolve(shape, schema=shape.schema | {"description": note})
        else:
            shape = evolve(shape, read=_checked(shape.read, note), schema=shape.schema | _bound(shape, note))
    return shape


def _bound(shape: Shape, rule: Limit | type[Filled]) -> dict[str, int]:
    """A limit in bytes bounds the characters too."""
    return {"maxLength": rule.most} if isinstance(rule, Limit) and shape.schema["type"] == "string" else {}


def _checked(read: Reader, rule: Limit | type[Filled]) -> Reader:
    def read_checked(given: Any, name: str) -> Any:
        value = read(given, name)
        if isinstance(rule, Limit):
            rule.check(name, len(_encoded(value) if rule.unit == "bytes" else value))
        elif not value.strip():
            raise InvalidError(f"{name} is empty.", f"Give {name} some text.")
        return value

    return read_checked


def _encoded(value: Any) -> bytes:
    return value.encode() if isinstance(value, str) else msgspec.json.encode(value)


def _union(members: tuple[Any, ...]) -> Shape:
    if NoneType in members:
        return _nullable(_union(tuple(member for member in members if member is not NoneType)))
    # In `X | Sequence[X]` the list reads a single value too, and in `date | str` the date reads the text.
    for member in members:
        if get_origin(member) is Sequence or member in (date, datetime) or len(members) == 1:
            return shape_of(member)
    if int in members:
        return Shape(_read_text_or_number, {"type": "string"})
    plain, full = map(shape_of, sorted(members, key=is_typeddict))
    return Shape(
        lambda value, name: (full if isinstance(value, Mapping) else plain).read(value, name), plain.schema
    )


def _nullable(shape: Shape) -> Shape:
    # Many clients cannot send null, as no schema that they accept can offer it.
    def read(value: Any, name: str) -> Any:
        # An empty list is not null: for a member's projects, one means none and the other all.
        return (
            None
            if value is None or (value == "" and shape.schema["type"] != "array")
            else shape.read(value, name)
        )

    return Shape(read, shape.schema, nullable=True)


def _choice(choices: tuple[str, ...]) -> Shape:
    def plain(text: str) -> str:
        sign = "-" if text.startswith("-") else ""
        letters = _NOT_ALPHANUMERIC.sub("", text).lower()
        return sign + _SPELLINGS.get(letters, letters)

    by_spelling = {plain(choice): choice for choice in choices}

    def read(value: Any, name: str) -> str:
        text = value.value if isinstance(value, Enum) else value
        if isinstance(text, str) and (choice := by_spelling.get(plain(text))):
            return choice
        raise InvalidError(f"{quoted(value)} is not a valid {name}.", choices_hint(choices, value))

    return Shape(read, {"type": "string", "enum": list(choices)})


def _list(entry: Shape) -> Shape:
    def read(value: Any, name: str) -> tuple[Any, ...]:
        if isinstance(value, str):
            decoded = _decoded(value) if value.lstrip().startswith("[") else None
            if isinstance(decoded, list):
                value = decoded
            elif not value:
                value = []
            elif "enum" in entry.schema:
                value = value.split(",")
        if not isinstance(value, list | tuple | set | frozenset):
            value = [value]
        LIST_LIMIT.check(name, len(value))
        return tuple(entry.read(each, name) for each in value)

    return Shape(read, {"type": "array", "items": entry.schema})


def _scalar(kind: Any) -> Shape:
    expected, schema = _EXPECTED[kind]
    convert = {date: _date, datetime: moment}.get(kind) or (
        lambda value: msgspec.convert(value, kind, strict=False)
    )

    def read(value: Any, name: str) -> Any:
        try:
            result: Any = convert(value.strip() if isinstance(value, str) else value)
        except ValueError, TypeError, OverflowError:
            raise InvalidError(f"{quoted(value)} is not a valid {name}.", f"Give {expected}.") from None
        if kind in (int, float) and not 0 <= result <= LARGEST_NUMBER:
            raise InvalidError(
                f"{name} cannot be {quoted(value)}.", f"Give {expected} from 0 to {LARGEST_NUMBER}."
            )
        return result

    return Shape(read, dict(schema))


def moment(value: Any) -> datetime:
    """A time in UTC, which is also the zone of one that names none."""
    at = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)


def _date(value: Any) -> date:
    at = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    if at.time() != time():
        raise ValueError("the time of day would be lost")
    return at.date()


def read_text(value: Any, name: str) -> str:
    if isinstance(value, UUID):
        return str(value)
    if not isinstance(value, str):
        raise InvalidError(f"{name} must be text, not {quoted(value)}.", "Put the value in quotes.")
    if "\0" in value:
        raise InvalidError(
            f"{name} holds a NUL character.", "Remove it: a database cannot store one in text."
        )
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise InvalidError(f"{name} is not valid Unicode.", "Remove the unpaired surrogate.") from None
    return str.__str__(value)


def _read_text_or_number(value: Any, name: str) -> str:
    return str(value) if type(value) is int else read_text(value, name)


def _decoded(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(text)
    return None


def read_mapping(value: Any, name: str) -> Mapping[str, Any]:
    mapping = _decoded(value) if isinstance(value, str) else value
    if not isinstance(mapping, Mapping):
        raise InvalidError(
            f"{name} must be an object, not {quoted(value)}.", 'Give one such as {"key": "value"}.'
        )
    return mapping


def _read_json_object(value: Any, name: str) -> Any:
    return read_json(read_mapping(value, name), name)


def read_json(value: Any, name: str, levels_left: int = DEEPEST_JSON) -> Any:
    if levels_left < 0:
        raise TooLargeError(f"{name} is nested more than {DEEPEST_JSON} levels deep.", "Flatten it.")
    if isinstance(value, Mapping):
        return {
            read_text(key, f"A key in {name}"): read_json(each, name, levels_left - 1)
            for key, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [read_json(each, name, levels_left - 1) for each in value]
    if isinstance(value, str):
        return read_text(value, name)
    if value is None or type(value) in (bool, int) or (type(value) is float and math.isfinite(value)):
        return value
    raise InvalidError(
        f"{name} holds {quoted(value)}, which is not JSON.",
        "Use text, numbers, true, false, lists and objects.",
    )
