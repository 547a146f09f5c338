"""The section of AGENTS.md that tells agents how to work with todo-engine."""

from todo_engine import InvalidError
from todo_engine_cli.setup.files import SettingsFile

FILE = "AGENTS.md"
BEGIN, END = "<!-- todo-engine:begin -->", "<!-- todo-engine:end -->"
SECTION = f"""\
{BEGIN}
## Tracking work

This project's work is in todo-engine. Use its MCP tools, and keep no task list in files.

1. Plan with one `plan_apply`: epics, stories and tasks, each with a `ref`, its `parent` and `depends_on`.
2. Take work with `task_next` and `claim: true`, and read the briefing that comes with it.
3. Finish with `task_complete`, a `note` for whoever comes next, and `claim_next: true` to go on.

Record other work that you find with `task_create`. If you must stop, `task_release` with a `note`.
In a shell, `task_next` is `todo-engine task next`, and so on.
{END}"""


def with_section(file: SettingsFile) -> str:
    """The file's text with the current section: in place of an earlier one, or else at the end."""
    text = file.text
    if BEGIN not in text and END not in text:
        gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
        return f"{text}{gap}{SECTION}\n"
    if not (text.count(BEGIN) == text.count(END) == 1 and text.index(BEGIN) < text.index(END)):
        raise InvalidError(
            f"{file.path} needs one {BEGIN} and after it one {END}, or neither.",
            "Nothing was changed. Correct the markers, and run init again.",
        )
    return text.partition(BEGIN)[0] + SECTION + text.partition(END)[2]
