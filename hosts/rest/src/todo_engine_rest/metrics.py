"""Prometheus metrics, for whoever has the token."""

import os
from hmac import compare_digest

# Most servers have no token, and on import it settles whether processes share counts.
lazy from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
    multiprocess,
)

from todo_engine import UnauthorizedError
from todo_engine_rest.exchange import Exchange, Reply

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self, token: str) -> None:
        self._authorization = f"Bearer {token}".encode()
        self._registry = own = CollectorRegistry()
        self._requests = Counter(
            "todo_engine_requests", "Requests answered.", ("operation", "status"), registry=own
        )
        self._seconds = Histogram(
            "todo_engine_request_seconds", "Time to answer.", ("operation",), buckets=BUCKETS, registry=own
        )
        if os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
            self._registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        else:
            ProcessCollector(registry=own)

    def observe(self, operation: str, status: int, seconds: float) -> None:
        self._requests.labels(operation, status).inc()
        self._seconds.labels(operation).observe(seconds)

    async def show(self, exchange: Exchange) -> None:
        if not compare_digest(
            exchange.headers.get("authorization", "").encode("latin-1"), self._authorization
        ):
            raise UnauthorizedError(
                "The metrics need their own token.", "Send TODO_ENGINE_METRICS_TOKEN as the bearer token."
            )
        await exchange.reply(Reply(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST))
