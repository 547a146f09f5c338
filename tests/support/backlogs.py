"""Small files of other trackers."""

import json

BEADS = "".join(
    json.dumps(
        {"status": "open", "priority": 2, "issue_type": "task", "created_at": "2025-01-10T09:30:00Z"} | each
    )
    + "\n"
    for each in (
        {"id": "bd-a", "title": "Index products"},
        {
            "id": "bd-b",
            "title": "Search box",
            "dependencies": [
                {"issue_id": "bd-b", "depends_on_id": other, "type": "blocks"}
                for other in ("bd-a", "bd-gone")
            ],
        },
    )
).encode()
BACKLOG_MD = {
    "backlog/config.yml": "project_name: Shop\n",
    "backlog/tasks/task-1 - Pay.md": "---\nid: task-1\ntitle: Pay\nstatus: To Do\n---\n",
    "backlog/tasks/task-2 - Ship.md": "---\nid: task-2\ntitle: Ship\nstatus: Done\n---\n",
}


def titles(todo):
    return [each.title for each in todo.work_item.list(sort="title").items]
