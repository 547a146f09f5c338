"""What the handshake tells a model. Some clients cut it at 2 KB."""

LOOP = """\
todo-engine is the list of work that you share with people and other agents.

The loop costs one call to plan, and one call a task:
1. To plan, give plan_apply all the items at once: each has a ref and a title, and may have children, \
depends_on and acceptance_criteria.
2. task_next with claim=true (or plan_apply with claim_next=true) gives you the most urgent ready task, \
with a briefing. Nobody else gets it.
3. Do the work. Leave findings with comment_add, and file new work with task_create.
4. task_complete with a note, criteria_met and claim_next=true finishes it and gives you the next: go on \
from 3. Leave claim_next out on your last task. If you stop early, task_release with a note.

Ids look like WEB-42. scope_search finds items, comments and documents by their words: search before \
you file something new. task_list filters tasks, work_item_get shows any item in full, and change_list \
says what changed. Lists, search, task_next and new items follow the scope: scope_get shows it and your \
claims, and scope_set moves it.

Tools list only their common arguments. operation_help shows the rest, and the other operations; \
operation_call runs them. A refusal has a hint that says how to fix the call.

"""
KEY_IS_CARRIED = (
    "This connection carries your session's context_key (it is in this result's _meta), so you need not "
    "send it. To continue that session on another connection, send it as a tool argument or in _meta."
)


# A model never sees `_meta`, so these two are its only way to the key.
def key_for_requests(context_key: str | None) -> str:
    whose = f"Yours is {context_key}" if context_key else "No session could be opened: connect again for one."
    return (
        "Every request must send your session's context_key: as a tool argument, in _meta, or as "
        f"?context_key= on a resource's URI. {whose}"
    )


def key_for_tools(context_key: str | None) -> str:
    return (
        "Send your session's context_key with every tool call, and as ?context_key= on a resource's URI "
        "that should follow its scope. scope_get or scope_set without one opens a session and returns its "
        "key." + (f" Yours is {context_key}" if context_key else "")
    )
