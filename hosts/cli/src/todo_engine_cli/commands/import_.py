"""`todo-engine import`."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from todo_engine_cli.parsing import PROGRAM, Line, Parser
from todo_engine_cli.progress import ProgressBar
from todo_engine_cli.rendering import show
from todo_engine_cli.terminal import hanging, harmless, result_width
from todo_engine_cli.transfers import open_transfers
from todo_engine_importers import FORMATS

ABOUT = """\
Bring in another tracker's file, folder, zip or tar, or our own export. It reads Beads,
Task Master, Backlog.md, Jira, Linear, GitHub, Taskwarrior, todo.txt and spreadsheets.
An import is all or nothing, and the same file again changes nothing."""
EXAMPLES = ("import .beads/issues.jsonl", "import jira.csv --split --dry-run", "import backlog --project WEB")
MOST_SHOWN = 20


def run(line: Line) -> None:
    parser = Parser("import", "PATH", ABOUT, EXAMPLES)
    parser.add_argument("--dry-run", action="store_true", help="Report what would happen, and write nothing.")
    parser.add_argument("--project", metavar="KEY", help="Import into this project, not the scope's.")
    parser.add_argument("--split", action="store_true", help="Import into the projects that the file names.")
    parser.add_argument(
        "--format", choices=FORMATS, metavar="NAME", help="Where it is not recognised: %(choices)s."
    )
    parser.add_argument("--date-order", choices=("dmy", "mdy"), help="How to read a date such as 03/04/25.")
    parser.add_argument("--encoding", help="The file's encoding, such as cp1252, where the guess is wrong.")
    options, values = line.read(parser, most_values=1)
    # An empty path would mean the working folder.
    if not any(values):
        parser.error("the path is missing")
    with open_transfers(line) as transfers, ProgressBar() as bar:
        report = transfers.load(Path(values[0]), options, bar)
    if line.wants_json:
        show(report, as_json=True)
    else:
        print(*_described(report, line), sep="\n")


def _described(report: Mapping[str, Any], line: Line) -> Iterator[str]:
    projects = f" into {', '.join(report['projects'])}" if report["projects"] else ""
    records = f"{report['read']:,} record{'s' * (report['read'] != 1)}"
    counts = {name: report[name] for name in ("created", "updated", "unchanged")}
    counts["skipped"] = len(report["skipped"])
    yield harmless(f"Read {records} ({report['format']}){projects}.")
    yield ", ".join(f"{count:,} {name}" for name, count in counts.items()) + "."
    for name in ("skipped", "warnings"):
        if notes := report[name]:
            yield f"\n{name.capitalize()}:"
            for note in notes[:MOST_SHOWN]:
                yield from hanging("  - ", note, result_width())
            if len(notes) > MOST_SHOWN:
                yield f"  and {len(notes) - MOST_SHOWN:,} more, which --json lists."
    yield ""
    if report["dry_run"]:
        yield "This was a dry run: nothing was written."
    elif report["correlation_id"] is None:
        yield "Restored the whole enterprise, with its history. API keys are not exported: make new ones."
    elif report["created"] or report["updated"]:
        undo = [PROGRAM, "change", "undo", "--of-correlation", report["correlation_id"]]
        undo[1:1] = [
            word for flag in (("--scope", line.scope), ("--actor", line.actor)) if flag[1] for word in flag
        ]
        yield harmless(f"To undo it: {shlex.join(undo)}")
    else:
        yield "No item changed."
