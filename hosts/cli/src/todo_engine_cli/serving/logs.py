"""Every log record as one line of JSON on standard error."""

import logging
from datetime import UTC, datetime

import msgspec

from todo_engine_rest import without_keys

REQUESTS = "todo_engine_rest.requests"

logger = logging.getLogger("todo_engine.serve")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = record.levelname.lower()
        if record.name == REQUESTS:
            # Its message is already an object.
            return f'{{"level":"{level}",{record.getMessage()[1:]}'
        texts = {"logger": record.name, "message": record.getMessage()}
        if correlation_id := getattr(record, "correlation_id", None):
            texts["correlation_id"] = correlation_id
        if record.exc_info:
            texts["exception"] = self.formatException(record.exc_info)
        fields = {
            name: without_keys(text.encode(errors="backslashreplace").decode())
            for name, text in texts.items()
        }
        time = datetime.fromtimestamp(record.created, UTC)
        return msgspec.json.encode({"level": level, "time": time, **fields}).decode()


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in (REQUESTS, logger.name):
        logging.getLogger(name).setLevel(logging.INFO)
