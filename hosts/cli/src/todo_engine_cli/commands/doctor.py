"""`todo-engine doctor`."""

from todo_engine import UnavailableError, as_json
from todo_engine_cli.dispatch import COMMANDS
from todo_engine_cli.gateway import open_engine
from todo_engine_cli.parsing import Line, Parser
from todo_engine_cli.rendering import show
from todo_engine_cli.terminal import harmless

ABOUT = f"{COMMANDS['doctor']}\nOthers may go on writing. It exits with 1 if a fault is left."
EXAMPLES = ("doctor", "doctor --enterprise acme --repair")


def run(line: Line) -> None:
    parser = Parser("doctor", "", ABOUT, EXAMPLES)
    parser.add_argument("--enterprise", metavar="SLUG", help="Check only this one.")
    parser.add_argument(
        "--repair",
        action="store_true",
        help="Put right what is derived: flags, counters and the search index.",
    )
    options, _ = line.read(parser)
    with open_engine() as engine:
        found = engine.doctor(**options)
    repaired = found.repairable if options.get("repair") else 0
    if line.wants_json:
        show(as_json(found), as_json=True)
    else:
        for finding in found.findings:
            print(harmless(finding))
        checked = f"enterprises: {found.enterprises:,}, items: {found.items:,}, changes: {found.changes:,}"
        verdict = (
            f"Faults: {found.faults:,}, repaired: {repaired:,}." if found.faults else "Nothing is wrong."
        )
        print(f"Checked {checked}. {verdict}")
    if found.faults > repaired:
        remedies = (
            ["`todo-engine doctor --repair` puts the derived values right."] * (found.repairable > repaired),
            ["What is not derived can only come back from a backup."] * (found.faults > found.repairable),
        )
        raise UnavailableError("The store has faults.", " ".join(each for some in remedies for each in some))
