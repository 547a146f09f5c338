"""One module a group of pages. Each has the functions that `page` and `action` mark."""

from importlib import import_module

from todo_engine_web.routing import Route

GROUPS = (
    "sign_in",
    "github_sign_in",
    "projects",
    "items",
    "item_lists",
    "search",
    "activity",
    "api_keys",
    "gantt",
    "imports",
    "members",
    "phone",
    "planning",
    "reports",
)


def routes() -> list[Route]:
    modules = [import_module(f"{__name__}.{name}") for name in GROUPS]
    found = (each for module in modules for each in vars(module).values() if isinstance(each, Route))
    return list(dict.fromkeys(found))
