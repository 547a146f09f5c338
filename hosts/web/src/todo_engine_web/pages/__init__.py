"""One module a group of pages. Each has the functions that `page` and `action` mark."""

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
