"""Prompts, which IDEs offer as slash commands."""

from collections.abc import Mapping
from dataclasses import dataclass

from mcp import types

from todo_engine import InvalidError, Todo, choices_hint


@dataclass(frozen=True)
class _Argument:
    name: str
    description: str
    # Without one, the argument is required.
    default: str | None = None


@dataclass(frozen=True)
class Prompt:
    name: str
    title: str
    description: str
    text: str
    arguments: tuple[_Argument, ...] = ()

    def listed(self) -> types.Prompt:
        arguments = [
            types.PromptArgument(name=each.name, description=each.description, required=each.default is None)
            for each in (*self.arguments, _SCOPE)
        ]
        return types.Prompt(
            name=self.name, title=self.title, description=self.description, arguments=arguments
        )

    def filled(self, given: Mapping[str, str]) -> types.GetPromptResult:
        defaults = {each.name: each.default for each in (*self.arguments, _SCOPE)}
        for name in given:
            if name not in defaults:
                raise InvalidError(f"{self.name} has no argument {name!r:.80}.", choices_hint(defaults, name))
        # IDEs send the fields that were left empty too.
        values = defaults | {name: value for name, value in given.items() if value.strip()}
        for each in self.arguments:
            if values[each.name] is None:
                raise InvalidError(f"{self.name} needs {each.name}.", each.description)
        opening = f"First call scope_set with scope_slug={values['scope']}.\n\n" if values["scope"] else ""
        content = types.TextContent(text=opening + self.text.format_map(values))
        return types.GetPromptResult(
            description=self.description, messages=[types.PromptMessage(role="user", content=content)]
        )

    def suggest(self, todo: Todo, argument: types.CompletionArgument) -> tuple[str, ...]:
        if argument.name == _SCOPE.name:
            return todo.suggest("colaflow://projects.get/{id}", "id", argument.value)
        todo.verify()
        return ()


_SCOPE = _Argument("scope", "A project or item, such as WEB or WEB-42. By default, the current scope.", "")
_PLAN = """\
Plan this feature in todo-engine:

{feature}

1. Read the code that it touches, and use scope_search to find work that is already filed.
2. Split it into tasks that one agent can finish and check alone. Give each a title, what to do, and \
acceptance_criteria that can be tested.
3. Call plan_apply with a name for the plan, dry_run=true, and items: an epic or story with its tasks as \
children. Each item has a short ref, a title and a type. parent and depends_on take refs or existing ids; \
add a dependency only where the order matters.
4. Show me the plan. When I agree, make the same call without dry_run. To revise it later, apply it again \
with the same name and refs.

Do not start the work."""
_WORK = """\
Work the next task in todo-engine.

1. Call task_next with claim=true. If there is no task, tell me the reason and stop.
2. Read the briefing, do the work, and check each acceptance criterion. File anything else that you find \
with task_create.
3. Call task_complete with a note for whoever comes next, criteria_met, the commit if you made one, and \
claim_next=true. Its result has your next task, already claimed: go on from step 2 until none is left.

Leave claim_next out when you mean to stop. If you cannot finish a task, call task_release with a note that \
says why."""
_STAND_UP = """\
Write a stand-up from todo-engine. Change nothing.

1. Call change_list with since={since}, and follow its cursor to the end.
2. Call operation_call with name=sprint_current, for the sprint's goal and progress, if there is one.
3. Call task_list with status=["in_progress","in_review"], then with blocked=true, then with ready=true and \
limit=5.

Report in four short lists, with ids and who has each: done, in progress, blocked (and by what), and next. \
End with anything that puts the sprint at risk."""

PROMPTS = {
    prompt.name: prompt
    for prompt in (
        Prompt(
            "plan_feature",
            "Plan a feature",
            "Break a feature into tasks with dependencies and acceptance criteria.",
            _PLAN,
            (_Argument("feature", "What to build, in your own words."),),
        ),
        Prompt(
            "work_next_task", "Work the next task", "Claim, do and complete the ready tasks in turn.", _WORK
        ),
        Prompt(
            "stand_up",
            "Stand-up",
            "Sum up what is done, in progress, blocked and next.",
            _STAND_UP,
            (_Argument("since", "How far back to look: a span or a time. By default, 24h.", "24h"),),
        ),
    )
}


def find_prompt(name: str) -> Prompt:
    if name not in PROMPTS:
        raise InvalidError(f"There is no prompt {name!r:.80}.", choices_hint(PROMPTS, name))
    return PROMPTS[name]
