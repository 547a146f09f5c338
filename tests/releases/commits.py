"""Each released version and its commit, oldest first. Today's code must open what any of them stored."""

RELEASED: dict[str, str] = {}
