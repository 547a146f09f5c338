"""Times `todo-engine import` and `export` as processes, from start to exit, with their peak memory."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.backlog import PEOPLE, SCOPE
from tests.benchmarks.interfaces import COMMAND, environment
from tests.support.acme import open_engine

SIZES = (10_000, 100_000)
EPIC_EVERY = 50
WORDS = [f"{start}{end}" for start in ("pay", "log", "ship", "sync", "cart") for end in range(400)]


def write_beads(path, size):
    """Epics with their tasks. A task depends on up to two of the 200 before it."""
    chance, tasks = random.Random(size), []
    with path.open("w") as stream:
        for number in range(size):
            name, is_epic, links = f"bd-{number:x}", number % EPIC_EVERY == 0, []
            if not is_epic:
                earlier = chance.sample(tasks[-200:], min(len(tasks), chance.randint(0, 2)))
                links = [("parent-child", f"bd-{number - number % EPIC_EVERY:x}")]
                links += [("blocks", each) for each in earlier]
                tasks.append(name)
            record = {
                "id": name,
                "title": " ".join(chance.choices(WORDS, k=6)),
                "description": " ".join(chance.choices(WORDS, k=30)),
                "status": "closed" if number < size // 4 else "open",
                "priority": chance.randrange(5),
                "issue_type": "epic" if is_epic else chance.choice(("task", "task", "bug")),
                "labels": chance.sample(WORDS[:20], chance.randrange(3)),
                "created_at": "2025-01-10T09:30:00Z",
                "updated_at": "2025-02-10T09:30:00Z",
                "dependencies": [
                    {"issue_id": name, "depends_on_id": other, "type": kind} for kind, other in links
                ],
            }
            print(json.dumps(record), file=stream)


def measured(url, *arguments):
    """The command's result, and a cell with its seconds and megabytes."""
    began, command = time.perf_counter(), [*COMMAND, "--json", *arguments]
    with subprocess.Popen(command, env=environment(url), stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        sys.exit(f"{arguments[0]} failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return json.loads(output), f"{seconds:.1f} / {megabytes:.0f}"


def table(stores, sizes, new_database):
    heading = ("s / peak MB", "import", "import again", "export", "export as CSV", "restore the export")
    yield heading
    yield ["---"] * len(heading)
    for store in stores:
        for size in sizes:
            with ExitStack() as stack:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="todo-engine-bench-")))
                cells = figures(folder, size, new_database(store, stack), new_database(store, stack))
                yield f"{store}, {size:,} items", *cells


def figures(folder, size, url, empty_url):
    write_beads(beads := folder / "issues.jsonl", size)
    slug, key = SCOPE.split("/")
    with open_engine(url) as engine:
        engine.connect().enterprise.create(slug=slug, admin=PEOPLE[0])
        engine.connect(scope=slug, actor=PEOPLE[0]).project.create(key=key, name=key)
    steps = (
        (url, "created", "import", beads),
        (url, "unchanged", "import", beads),
        (url, None, "export", "-o", folder / "all.jsonl"),
        (url, None, "export", "-o", folder / "all.csv"),
        (empty_url, "created", "import", folder / "all.jsonl"),
    )
    for database, count, *arguments in steps:
        result, cell = measured(database, *arguments)
        if count and result[count] != size:
            sys.exit(f"The import has {result[count]:,} items {count}, not {size:,}.")
        yield cell
