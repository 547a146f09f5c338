"""Times every operation and resource through each interface, beside the floors, and prints Markdown."""

import argparse
import re
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from timeit import timeit

from tests.benchmarks import backlog, stores, transfers
from tests.benchmarks.bare_sql import BareSql
from tests.benchmarks.cases import Cases
from tests.benchmarks.extremes import extreme_cases
from tests.benchmarks.github_sync import sync_figures
from tests.benchmarks.interfaces import COMMAND, CommandLine, Library, Stdio
from tests.benchmarks.over_http import McpHttp, Rest, http_figures
from tests.benchmarks.pages import page_figures
from tests.support import postgres
from todo_engine import CATALOG, RESOURCES

INTERFACES = {"library": Library, "mcp": Stdio, "rest": Rest, "mcp-http": McpHttp, "cli": CommandLine}
WARM_UP = 12
# A case stops early after this long.
CASE_SECONDS = 2


def read_options():
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    parser.add_argument("--items", type=int, default=10_000, help="above 10,000, a multiple of it")
    parser.add_argument(
        "--beside", type=int, metavar="ITEMS", help="time each case on a store of this size too, in turns"
    )
    parser.add_argument(
        "--shape",
        choices=stores.SHAPES,
        default="project",
        help="where the items are: in the timed project, in another project or tenant, or in 1,000 tenants",
    )
    parser.add_argument(
        "--extremes", action="store_true", help="time wide epics, long chains, hubs and long texts instead"
    )
    parser.add_argument("--stores", nargs="+", choices=["sqlite", "postgres"], default=["sqlite", "postgres"])
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--only", default="", help="a regular expression that picks cases")
    parser.add_argument(
        "--samples", type=int, default=100, help="for each case; the command line takes 1 in 100"
    )
    parser.add_argument("--seconds", type=float, default=5, help="for each measure of throughput")
    parser.add_argument("--workers", type=int, default=1, help="of the server whose throughput is measured")
    parser.add_argument("--url", help="time this database, filled by an earlier run, or else filled now")
    parser.add_argument(
        "--transfers", nargs="*", type=int, metavar="ITEMS", help="time import and export instead"
    )
    parser.add_argument("--github", type=int, metavar="ISSUES", help="time a sync of so many issues instead")
    parser.add_argument("--pages", action="store_true", help="time the web app's pages instead")
    return parser.parse_args()


def timed(call, prepare, samples):
    """The median and 95th percentile, in milliseconds."""
    seconds, deadline = [], time.monotonic() + CASE_SECONDS
    while len(seconds) < samples + (WARM_UP if samples >= WARM_UP else 0) and (
        not seconds or time.monotonic() < deadline
    ):
        arguments = prepare()
        began = time.perf_counter()
        call(*arguments)
        seconds.append(time.perf_counter() - began)
    seconds = sorted(seconds[WARM_UP:] if len(seconds) >= 2 * WARM_UP else seconds)
    median, high = statistics.median(seconds) * 1000, seconds[int(len(seconds) * 0.95)] * 1000
    return f"{median:.2f} / {high:.2f}" if len(seconds) >= WARM_UP else f"{median:.0f}"


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def is_within_reach(interface, name):
    if name not in CATALOG:
        return interface != "cli"
    return interface not in ("rest", "mcp-http") or not CATALOG[name].direct_only


def cases_of(clients, items, options):
    admin = clients["library"].engine.connect(scope=backlog.SCOPE, actor=backlog.PEOPLE[0])
    # The agent needs the admin's role for the operations on members.
    admin.member.update(id=backlog.AGENT, role="admin")
    cases = Cases(admin, items).all()
    covered = {label.split()[0].partition("?")[0] for label in cases}
    if missing := {*CATALOG, *(resource.uri for resource in RESOURCES)} - covered:
        sys.exit(f"No case for: {', '.join(sorted(missing))}")
    return extreme_cases(admin) if options.extremes else cases


def time_cases(options, sides):
    """`sides` has the clients and the cases of each store, by what its columns' headings end in."""
    columns = [(interface, side) for interface in options.interfaces for side in sides]
    row("ms, median / p95", *map("".join, columns))
    row(*["---"] * (len(columns) + 1))
    for label in sides[""][1]:
        if re.search(options.only, label):
            name, cells = label.split()[0], []
            for interface, side in columns:
                clients, cases = sides[side]
                samples = max(1, options.samples // 100) if interface == "cli" else options.samples
                is_reachable = is_within_reach(interface, name)
                prepare = lambda name=name, arguments=cases[label]: (name, arguments())  # noqa: E731
                cells.append(timed(clients[interface].call, prepare, samples) if is_reachable else "")
            row(f"`{label}`", *cells)


def time_floors(url, options, clients):
    print()
    row("Floors and costs", "")
    row("---", "---")
    with closing(BareSql(url, options.timed_items)) as sql:
        for job in (sql.get, sql.list, sql.write):
            row(f"Bare SQL, {job.__name__}, ms", timed(job, tuple, options.samples))
    if server := clients.get("mcp"):
        with closing(Stdio.empty()) as empty:
            row("An empty SDK tool, ms", timed(empty.call, lambda: ("empty", {}), options.samples))
            row(
                "Peak memory, MB: ours / the empty server's",
                f"{server.megabytes():.0f} / {empty.megabytes():.0f}",
            )
        starts = {Stdio.empty: [], lambda: Stdio(url): []}
        for start, seconds in [*starts.items()] * 5:
            with closing(start()) as started:
                seconds.append(started.first_result_seconds)
        floor, ours = map(statistics.median, starts.values())
        row("First result, s: ours / the empty server's", f"{ours:.2f} / {floor:.2f}")
        row("A default list, bytes", str(len(server.call("task_list", {}).encode())))
    if clients.keys() & {"rest", "mcp-http"}:
        for label, figure in http_figures(url, options, timed):
            row(label, figure)
    if shell := clients.get("cli"):
        imports = (sys.executable, "-c", "import sqlalchemy, dependency_injector.containers")
        commands = {
            "Importing SQLAlchemy and dependency-injector": imports,
            "`todo-engine task list`": (*COMMAND, "task", "list"),
            "`todo-engine --help`": (*COMMAND, "--help"),
        }
        # In turns, so that a slow spell of the machine falls on each alike.
        rounds = [
            [timeit(partial(shell.run, *each), number=1) for each in commands.values()] for _ in range(15)
        ]
        for label, seconds in zip(commands, zip(*rounds, strict=True), strict=True):
            row(f"{label}, ms", f"{statistics.median(seconds) * 1000:.0f}")


def new_database(store, stack):
    if store == "postgres":
        return stack.enter_context(postgres.database(stack.enter_context(postgres.server())))
    folder = tempfile.mkdtemp(prefix="todo-engine-bench-")
    stack.callback(shutil.rmtree, folder)
    return f"sqlite:///{Path(folder) / 'todo.db'}"


def clients_of(url, options, stack):
    names = dict.fromkeys(["library", *options.interfaces])
    return {name: stack.enter_context(closing(INTERFACES[name](url))) for name in names}


def main():
    options = read_options()
    if options.transfers is not None:
        for cells in transfers.table(options.stores, options.transfers or transfers.SIZES, new_database):
            row(*cells)
        return
    for store in [options.url.partition(":")[0]] if options.url else options.stores:
        with ExitStack() as stack:
            url = options.url or new_database(store, stack)
            if options.github:
                print(f"\n## {store}\n")
                for cells in sync_figures(url, options.github):
                    row(*cells)
                continue
            print(f"\n## {store}, {options.items:,} items\n", flush=True)
            options.timed_items = stores.fill(url, options.shape, options.items)
            if options.pages:
                for cells in page_figures(url, options, timed):
                    row(*cells)
                continue
            clients, sides = clients_of(url, options, stack), {}
            if options.beside:
                small = new_database("sqlite" if store == "sqlite" else "postgres", stack)
                items = stores.fill(small, "project", options.beside)
                others = clients_of(small, options, stack)
                sides[f", {items:,} items"] = others, cases_of(others, items, options)
            time_cases(options, sides | {"": (clients, cases_of(clients, options.timed_items, options))})
            time_floors(url, options, clients)


if __name__ == "__main__":
    main()
