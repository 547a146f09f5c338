from datetime import UTC, datetime, timedelta


class Clock:
    """A clock that moves only when a test says so. It starts on a Monday."""

    def __init__(self):
        self.now = datetime(2027, 3, 1, 9, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)
