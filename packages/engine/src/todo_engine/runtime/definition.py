"""Declaring an operation: a typed method, from which the catalog entry is derived."""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property, wraps
from typing import (
    Annotated,
    Any,
    ClassVar,
    TypedDict,
    cast,
    get_args,
    get_type_hints,
)

import msgspec
from attrs import define, field

from todo_engine.domain.values import Name, Role
from todo_engine.runtime.arguments import Fields, fields_of, shape_of
lazy from todo_engine.runtime.path import OperationPath
lazy from todo_engine.runtime.work import Work


class ReadCall(TypedDict, total=False):
    """What every operation takes."""

    scope: Annotated[Name | None, "Scope for this call alone: acme, WEB or WEB-42."]
    correlation_id: Annotated[Name | None, "Groups this call's changes with others in the journal."]


class WriteCall(ReadCall, total=False):
    """What every write takes."""

    idempotency_key: Annotated[Name | None, "For a day, a repeat with this key returns the first result."]


CALL_OPTIONS = tuple(WriteCall.__annotations__)


@define(slots=False, eq=False, kw_only=True)
class Operation:
    """An entry of the catalog."""

    function: Callable[..., Any]
    # The least role that may call it. Where `writes_if` is set, reading needs only a viewer.
    role: Role
    writes: bool
    # The argument that makes this a write; without it, it is a read.
    writes_if: str | None = None
    # It reaches past one enterprise, so it is only for callers who can open the database.
    direct_only: bool = False
    owner: type[Group] = field(init=False)

    @property
    def group(self) -> str:
        return self.owner.NAME

    @property
    def verb(self) -> str:
        return self.function.__name__

    @cached_property
    def name(self) -> str:
        return f"{self.group}_{self.verb}"

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def summary(self) -> str:
        """The first paragraph of the description."""
        return " ".join(self.description.partition("\n\n")[0].split())

    @cached_property
    def fields(self) -> Fields:
        hints = get_type_hints(self.function, include_extras=True)
        _, *named, rest = inspect.signature(self.function).parameters.values()
        unpacked = fields_of(get_args(hints[rest.name])[0])
        shapes = {parameter.name: shape_of(hints[parameter.name]) for parameter in named} | dict(
            unpacked.shapes
        )
        ordered = dict(sorted(shapes.items(), key=lambda entry: entry[0] in CALL_OPTIONS))
        required = tuple(parameter.name for parameter in named if parameter.default is parameter.empty)
        return Fields(ordered, required + unpacked.required)

    @property
    def input_schema(self) -> dict[str, Any]:
        return self.fields.schema

    @cached_property
    def result_type(self) -> Any:
        return get_type_hints(self.function)["return"]

    @property
    def output_schema(self) -> dict[str, Any]:
        schema = msgspec.json.schema(self.result_type)
        root: dict[str, Any] = schema["$defs"].pop(schema.pop("$ref").rpartition("/")[2])
        return root | (schema if schema["$defs"] else {})

    def is_write(self, arguments: Mapping[str, Any]) -> bool:
        return bool(arguments.get(self.writes_if)) if self.writes_if else self.writes


class Group:
    """Operations under one name.

    Called from outside, a method goes down the operation path. That calls the method's body on
    another instance, whose `_work` is the open unit of work.
    """

    NAME: ClassVar[str]
    OPERATIONS: ClassVar[tuple[Operation, ...]]
    _work: Work

    def __init__(self, path: OperationPath) -> None:
        self._path = path

    def __init_subclass__(cls) -> None:
        cls.OPERATIONS = tuple(each.operation for each in vars(cls).values() if hasattr(each, "operation"))
        for each in cls.OPERATIONS:
            each.owner = cls


def perform(operation: Operation, context: Work | OperationPath, arguments: Mapping[str, Any]) -> Any:
    group = object.__new__(operation.owner)
    # A direct-only operation belongs to no enterprise. It gets the path, and opens what it needs.
    setattr(group, "_path" if operation.direct_only else "_work", context)
    return operation.function(group, **arguments)


def reads[F: Callable[..., Any]](role: Role = "viewer", *, direct_only: bool = False) -> Callable[[F], F]:
    return _declare(role=role, writes=False, direct_only=direct_only)


def writes[F: Callable[..., Any]](
    role: Role = "member", *, only_if: str | None = None, direct_only: bool = False
) -> Callable[[F], F]:
    return _declare(role=role, writes=True, writes_if=only_if, direct_only=direct_only)


def _declare[F: Callable[..., Any]](**traits: Any) -> Callable[[F], F]:
    def declare(function: F) -> F:
        operation = Operation(function=function, **traits)

        @wraps(function)
        def call(self: Group, /, **arguments: Any) -> Any:
            return self._path.run(operation, arguments)

        call.operation = operation  # type: ignore[attr-defined]
        return cast(F, call)

    return declare
