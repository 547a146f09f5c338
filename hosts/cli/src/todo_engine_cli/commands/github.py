"""`todo-engine github sync`, and the same in the background of `serve`. Only they import githubkit."""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import msgspec

from todo_engine import Todo, TodoEngine, TodoEngineError
from todo_engine_cli.dispatch import COMMANDS, choose_verb
from todo_engine_cli.gateway import open_engine
from todo_engine_cli.parsing import Line, Parser
from todo_engine_cli.terminal import harmless, print_json, tell
lazy from todo_engine_github import API_URL, GitHubIssues, SyncReport, sync, watch

VERBS = {"sync": "Pull a repository's issues into the project, and with --push send changes back."}
ABOUT = f"""{VERBS["sync"]}
The token is in GITHUB_TOKEN. An item becomes an issue only if it has the label github:OWNER/NAME."""
EXAMPLES = (
    "github sync --repo acme/shop",
    "github sync --repo acme/shop --dry-run",
    "github sync --repo acme/shop --push --watch",
)
INTERVAL, LONGEST_INTERVAL = 60, 86_400
MOST_LINES = 50

logger = logging.getLogger("todo_engine.serve")


def run(line: Line) -> None:
    verb = choose_verb(line, "github", COMMANDS["github"], VERBS, EXAMPLES)
    parser = Parser(f"github {verb}", "", ABOUT, EXAMPLES)
    add_sync_options(parser)
    parser.add_argument("--dry-run", action="store_true", help="Show both directions, and write nothing.")
    parser.add_argument("--watch", action="store_true", help="Sync again and again, until interrupted.")
    parser.add_argument("--full", action="store_true", help="Read every issue, to find all that are deleted.")
    given, _ = line.read(parser)
    if (options := sync_options(parser, given)) is None:
        parser.error("--repo is required")
    if "watch" in given and given.keys() & {"dry_run", "full"}:
        parser.error("--watch goes with neither --dry-run nor --full")
    with open_engine() as engine, _tracker(options) as tracker:
        todo = engine.connect(scope=line.scope, actor=line.actor)
        if "watch" not in given:
            report = sync(
                todo, tracker, push="push" in given, dry_run="dry_run" in given, full="full" in given
            )
            _show(report, as_json=line.wants_json)
            return
        for outcome in _watch(todo, tracker, options):
            if isinstance(outcome, TodoEngineError):
                tell(f"warning: {outcome.message} It will be tried again.")
            elif not outcome.is_empty:
                _show(outcome, as_json=line.wants_json)


def add_sync_options(parser: Parser, prefix: str = "") -> None:
    add = parser.add_argument
    add(f"--{prefix}repo", metavar="OWNER/NAME", help="The repository whose issues to sync with.")
    add(f"--{prefix}push", action="store_true", help="Also write to GitHub. Without it, nothing is.")
    add(f"--{prefix}api-url", metavar="URL", help="For GitHub Enterprise Server, https://HOST/api/v3.")
    add(f"--{prefix}interval", type=float, metavar="SECONDS", help=f"Between syncs; by default {INTERVAL}.")
    if prefix:
        add(f"--{prefix}scope", metavar="SCOPE", help="The project to sync; by default this folder's.")


def sync_options(parser: Parser, given: Mapping[str, Any], prefix: str = "") -> dict[str, Any] | None:
    """Without their prefix. None if no repository is named."""
    start = prefix.replace("-", "_")
    options = {name.removeprefix(start): value for name, value in given.items() if name.startswith(start)}
    if options and "repo" not in options:
        parser.error(f"--{prefix}repo is required")
    if not 0 < options.get("interval", INTERVAL) <= LONGEST_INTERVAL:
        parser.error(f"--{prefix}interval must be above 0, and at most {LONGEST_INTERVAL}")
    return options or None


def keep_syncing(engine: TodoEngine, options: Mapping[str, Any]) -> threading.Thread:
    """A thread to start. It may be cut off at any point, as the next sync takes up where it was."""
    tracker, todo = _tracker(options), engine.connect(scope=options.get("scope"))
    todo.project.get()

    def log_outcomes() -> None:
        try:
            with tracker:
                for outcome in _watch(todo, tracker, options):
                    if isinstance(outcome, TodoEngineError):
                        logger.warning("The GitHub sync failed, and will be tried again. %s", outcome.message)
                    elif not outcome.is_empty:
                        logger.info("GitHub sync: %s", " ".join([_summary(outcome), *outcome.warnings]))
        except Exception as error:
            logger.error(
                "The GitHub sync has stopped. %s", error, exc_info=not isinstance(error, TodoEngineError)
            )

    return threading.Thread(target=log_outcomes, name="todo-engine-github", daemon=True)


def _tracker(options: Mapping[str, Any]) -> GitHubIssues:
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    return GitHubIssues(options["repo"], token, api_url=options.get("api_url", API_URL))


def _watch(
    todo: Todo, tracker: GitHubIssues, options: Mapping[str, Any]
) -> Iterator[SyncReport | TodoEngineError]:
    once = partial(sync, todo, tracker, push="push" in options)
    return watch(once, partial(time.sleep, options.get("interval", INTERVAL)))


def _summary(report: SyncReport) -> str:
    counts = f"{len(report.pulled):,} in, {len(report.pushed):,} out, {len(report.conflicts):,} in conflict."
    return f"{report.project}: {counts}{' This was a dry run: nothing is written.' if report.dry_run else ''}"


def _show(report: SyncReport, *, as_json: bool) -> None:
    if as_json:
        print_json(msgspec.to_builtins(report), sys.stdout, one_line=True)
    else:
        for arrow, actions in (("<-", report.pulled), ("->", report.pushed)):
            # All that would leave is shown, as that is what a dry run is for.
            shown = actions if arrow == "->" else actions[:MOST_LINES]
            conflicts = set(report.conflicts if arrow == "<-" else ())
            for each in shown:
                note = "; GitHub wins, and ours is in a comment" if each in conflicts else ""
                issue = f"#{each.issue}" if each.issue else "new"
                print(harmless(f"{each.item} {arrow} {issue}: {each.change}{note}"))
            if len(actions) > len(shown):
                print(f"... and {len(actions) - len(shown):,} more; --json lists all.")
        for warning in report.warnings:
            tell(f"warning: {warning}")
        print(_summary(report))
    sys.stdout.flush()
