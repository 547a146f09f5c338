"""Examples for the help. An operation that has none shows its usage instead."""

#: They run in this order in a project WEB that has the member bob, and a test does so.
EXAMPLES = (
    'work-item create "Checkout" --type epic',
    'task create "Fix login" --priority high --labels auth --labels web',
    'task create "Add tests" --parent WEB-1 --depends-on WEB-2 --description - < notes.md',
    "task list --ready --sort -updated",
    "task list --status todo,in_progress --assignee me",
    "task get WEB-2",
    "task update WEB-2 --assignee me --add-labels urgent",
    "task update WEB-2 --due-date ''",
    "task next --claim",
    'task release WEB-2 --note "The cause is in session.py"',
    "task claim WEB-2",
    'task complete WEB-2 --note "Fixed" --commit 4f2a9c1',
    "work-item list --type epic,story",
    "work-item get WEB-1",
    "work-item update WEB-1 --priority high",
    "work-item move WEB-2 --parent WEB-1",
    'comment add WEB-2 "Seen on Safari too"',
    "comment add WEB-2 - < notes.md",
    "comment list WEB-2 --newest-first",
    "link add WEB-3 WEB-2 --type relates",
    "link remove WEB-2 WEB-3",
    "task delete WEB-3",
    "work-item restore WEB-3",
    "change list --since 24h",
    "change list --id WEB-2 --newest-first",
    "scope get",
    "scope set WEB-1",
    'project create API --name "Public API"',
    "project get WEB",
    "project update WEB --tech-stack Python --tech-stack PostgreSQL",
    "project list --status active",
    "member create carol --role viewer --projects WEB",
    "member update bob --role admin",
    "member list --kind agent",
    "member approve cursor",
    "member revoke cursor",
    'enterprise create globex --name "Globex Corporation"',
    'enterprise update --name "Acme Ltd"',
)


def examples_of(operation: str) -> list[str]:
    return [each for each in EXAMPLES if "_".join(each.split()[:2]).replace("-", "_") == operation]
