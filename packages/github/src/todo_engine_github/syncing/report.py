"""What a sync has done, or would do."""

from attrs import Factory, define, frozen


@frozen
class Action:
    # The item's id, and the issue's key. An issue that is yet to be made has none.
    item: str
    issue: str | None
    # "created", "paired", "comment", "deleted", "transferred", or the name of a field.
    change: str


@define(kw_only=True)
class SyncReport:
    project: str
    dry_run: bool
    pulled: list[Action] = Factory(list)
    pushed: list[Action] = Factory(list)
    # Fields that both sides had changed. The value that was here is in a comment.
    conflicts: list[Action] = Factory(list)
    warnings: list[str] = Factory(list)

    @property
    def is_empty(self) -> bool:
        return not (self.pulled or self.pushed or self.warnings)
