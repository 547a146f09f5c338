"""Every page of the web app through `todo-engine serve`, and what a first load of it weighs."""

import re

import httpx2

from tests.benchmarks.backlog import PEOPLE, SCOPE
from tests.server.processes import Server
from tests.support.acme import open_engine
from todo_engine_rest import SIGN_IN_COOKIE

VIEWS = ("board", "list", "tree", "gantt", "reports", "sprints", "milestones", "releases", "documents")
OTHERS = ("/", "/inbox", "/live", "/items/BEN-3", "/search?q=zebrafish", "/m")
ADMIN = ("/admin/members", "/admin/members/grace", "/admin/keys", "/admin/import")


def _paths(todo):
    tasks = [{"title": f"Step {n}", "depends_on": [f"Step {n - 10}"] if n >= 10 else []} for n in range(499)]
    epic = {"ref": "epic", "title": "A chart of 500 rows", "type": "epic", "children": tasks}
    chart = todo.plan.apply(name="gantt", items=[epic]).ids["epic"]
    views = [*VIEWS, f"gantt?of=id:{chart}", "sprints/current", "milestones/Milestone 6"]
    views += ["releases/Release 1", "documents/Requirement 6"]
    return [*(f"/projects/BEN/{view}" for view in views), *OTHERS, *ADMIN]


def page_figures(url, options, timed):
    """The rows of a table."""
    with open_engine(url) as engine:
        paths = _paths(engine.connect(scope=SCOPE, actor=PEOPLE[0]))
        token = engine.browser.redeem(engine.browser.one_time_code(scope=SCOPE, actor=PEOPLE[0]))
    yield "Page", "ms, median / p95", "First load, KB"
    yield "---", "---", "---"
    cookie = {"cookie": f"{SIGN_IN_COOKIE}={token}"}
    with Server(url) as server, httpx2.Client(base_url=server.url, headers=cookie, trust_env=False) as http:
        for path in filter(re.compile(options.only).search, paths):
            page = http.get(path).raise_for_status()
            files = [page, *map(http.get, set(re.findall(r'"(/static/[^"#]+)', page.text)))]
            size = sum(each.num_bytes_downloaded for each in files)
            yield (
                f"`{path}`",
                timed(http.get, lambda path=path: (path,), options.samples),
                f"{size / 1000:.0f}",
            )
