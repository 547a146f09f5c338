"""Several workers on one port. One that dies is replaced, and none outlives this process."""

import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import cast

from todo_engine import TodoEngineError, UnavailableError
from todo_engine_cli.gateway import open_engine
from todo_engine_cli.serving.logs import log_as_json, logger
from todo_engine_cli.serving.plan import Plan
lazy from todo_engine_cli.serving.worker import Worker

LOOK_SECONDS = 0.1
METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


def supervise(plan: Plan, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    log_as_json()
    # Any worker may be asked for the metrics, so they keep their counts in one place.
    with tempfile.TemporaryDirectory(prefix="todo-engine-metrics-") as folder:
        os.environ.setdefault(METRICS_FOLDER, folder)
        _keep_workers(plan, listener, on_ready)


def _keep_workers(plan: Plan, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    signals: list[int] = []
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda number, _: signals.append(number))
    # A worker sends one message down its pipe: None when it serves, or why it cannot.
    # Either side ends by closing it.
    workers = dict(_start(plan, listener) for _ in range(plan.workers))
    serving: set[Connection] = set()
    announced = False
    try:
        while not signals:
            for pipe in cast(list[Connection], wait(list(workers), LOOK_SECONDS)):
                try:
                    if refusal := pipe.recv():
                        raise refusal
                    serving.add(pipe)
                except EOFError, OSError:
                    if signals:
                        break
                    if pipe not in serving:
                        raise UnavailableError(
                            "A worker could not start.", "The log has the cause."
                        ) from None
                    serving.remove(pipe)
                    pipe.close()
                    ended = workers.pop(pipe)
                    ended.join()
                    logger.error(
                        "Worker %s ended with status %s. Starting another.", ended.pid, ended.exitcode
                    )
                    workers.update([_start(plan, listener)])
            if not announced and len(serving) == plan.workers:
                announced = True
                on_ready()
    finally:
        listener.close()
        for pipe in workers:
            pipe.close()
        for process in workers.values():
            process.join()


def _start(plan: Plan, listener: socket.socket) -> tuple[Connection, BaseProcess]:
    # Spawned, as a fork would share this process's threads and connections.
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(plan, listener, theirs))
    process.start()
    theirs.close()
    return ours, process


def _work(plan: Plan, listener: socket.socket, supervisor: Connection) -> None:
    # Until it serves, Ctrl-C is the supervisor's to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def report(refusal: TodoEngineError | None = None) -> None:
        with suppress(OSError):
            supervisor.send(refusal)

    def stop_with_supervisor() -> None:
        with suppress(EOFError, OSError):
            supervisor.recv()
        worker.should_exit = True

    try:
        with open_engine() as engine:
            worker = Worker(engine, plan, report)
            threading.Thread(target=stop_with_supervisor, daemon=True).start()
            worker.serve_on(listener)
    except TodoEngineError as refusal:
        report(refusal)
