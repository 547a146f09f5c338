"""A resource: a URI bound to a read operation."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from attrs import Factory, frozen

from todo_engine.catalog import CATALOG

# From the operation's result and its arguments to the resource's content.
Reshape = Callable[[dict[str, Any], Mapping[str, Any]], dict[str, Any]]


@frozen(slots=False)
class Resource:
    # Without the query. A part in braces is an argument of the operation.
    uri: str
    name: str
    description: str
    operation: str
    # The query's parameters, each an argument's name or `name=argument`. `*` stands for all arguments.
    takes: str = ""
    defaults: Mapping[str, Any] = Factory(dict)
    reshape: Reshape = lambda result, arguments: result
    mime_type: str = "application/json"

    @cached_property
    def query(self) -> dict[str, str]:
        """The query's parameters, each with the argument that it gives."""
        names = CATALOG[self.operation].fields.shapes if self.takes == "*" else self.takes.split()
        return {each.partition("=")[0]: each.rpartition("=")[2] for each in names if each != "correlation_id"}

    @property
    def is_concrete(self) -> bool:
        """It can be read as it stands."""
        return "{" not in self.uri

    @property
    def template(self) -> str | None:
        """Its RFC 6570 template, if it has an id or filters."""
        if self.query:
            return f"{self.uri}{{?{','.join(self.query)}}}"
        return None if self.is_concrete else self.uri

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(self.uri)) + "/?", re.IGNORECASE)
