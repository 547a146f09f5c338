"""One run of the program: its streams, its errors and its exit status."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from todo_engine_cli.dispatch import dispatch
from todo_engine_cli.parsing import Line, UsageError
from todo_engine_cli.terminal import print_json, tell
lazy from todo_engine import InvalidError, TodoEngineError, UnavailableError

REFUSED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and give the exit status."""
    if argv is not None:
        return _run(argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    _put_off_collecting()
    status = _run(sys.argv[1:])
    gc.freeze()
    return status


def _put_off_collecting() -> None:
    """Most of a command's time goes on imports, whose objects are never garbage.

    The collector would walk them again and again as they load, and once more on the way out. So its first
    run is put off until a short command has ended. After that it runs as usual, or a server would grow.
    """
    usual = gc.get_threshold()

    def resume(phase: str, _: object) -> None:
        if phase == "stop":
            gc.callbacks.remove(resume)
            gc.freeze()
            gc.set_threshold(*usual)

    gc.set_threshold(250_000)
    gc.callbacks.append(resume)


def _run(argv: Sequence[str]) -> int:
    line = Line(argv)
    try:
        try:
            dispatch(line)
        except SystemExit as stop:
            # argparse leaves this way once it has printed the help.
            if stop.code:
                raise
        print(end="", flush=True)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout again as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except Exception as error:
        if os.environ.get("TODO_ENGINE_DEBUG"):
            raise
        _report(error, as_json=line.wants_json)
        return MISUSED if isinstance(error, UsageError) else REFUSED
    return 0


def _report(error: Exception, *, as_json: bool) -> None:
    if isinstance(error, UsageError):
        error = InvalidError(*error.args)
    elif not isinstance(error, TodoEngineError):
        error = UnavailableError(
            f"The command failed with {type(error).__name__}: {error}",
            "Set TODO_ENGINE_DEBUG=1 to see where.",
        )
    if as_json:
        print_json(error.as_json(), sys.stderr)
    else:
        tell(f"error: {error}")
