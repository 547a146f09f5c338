"""Reading the command line. Nothing here imports the engine until there is a mistake to explain."""

import argparse
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

lazy from todo_engine import LARGEST_REQUEST, InvalidError, TooLargeError, choices_hint

PROGRAM = "todo-engine"
HELP = ("-h", "--help")
STDIN = "-"
#: The options of every command, each with its value's name and its help.
COMMON = {
    "--json": (None, "Print the result, or the error, as JSON."),
    "--scope": ("SCOPE", "Work in acme, acme/WEB, WEB or WEB-42, in place of this folder's project."),
    "--actor": ("NAME", "Act as this member; by default the OS user."),
}
# Anything else that starts with a dash is text, such as "- first point" or "-1".
_OPTION = re.compile(r"(--?[A-Za-z][\w-]*)(?:=(.*))?", re.DOTALL)


class UsageError(Exception):
    """The line cannot be read. Its arguments are a message and a hint."""


def dashed(name: str) -> str:
    return name.replace("_", "-")


def unknown(kind: str, given: str, choices: Iterable[str]) -> UsageError:
    return UsageError(f"There is no {kind} {given!r}.", choices_hint(choices, given))


def read_stdin() -> str:
    """All of standard input, with its line endings as they are."""
    return _read(sys.stdin.buffer, "Standard input")


def read_file(name: str) -> str:
    try:
        with Path(name).open("rb") as stream:
            return _read(stream, name)
    except OSError as error:
        raise InvalidError(
            f"{name[:200]!r} cannot be read: {error.strerror}.", "Give a JSON file, or - for standard input."
        ) from None


def _read(stream: BinaryIO, name: str) -> str:
    data = stream.read(LARGEST_REQUEST + 1)
    if len(data) > LARGEST_REQUEST:
        raise TooLargeError(f"{name} has more than {LARGEST_REQUEST:,} bytes.", "Send less.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise InvalidError(f"{name} is not UTF-8: {error}.", "Convert it to UTF-8.") from None


class Parser(argparse.ArgumentParser):
    """A command's options. Its positional values come back as one list, wherever they stood."""

    def __init__(self, command: str, values: str, description: str, examples: Sequence[str] = ()) -> None:
        super().__init__(
            prog=f"{PROGRAM} {command}".strip(),
            usage=" ".join(filter(None, ("%(prog)s", values, "[options]"))),
            description=description,
            epilog="\n  ".join(["examples:", *(f"{PROGRAM} {each}" for each in examples)])
            if examples
            else None,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
            add_help=False,
        )

    def add_common(self) -> list[str]:
        """Add the options of every command, except where this one has its own of that name."""
        group, added = self.add_argument_group("common options"), []
        for flag, (metavar, text) in COMMON.items():
            if flag not in self._option_string_actions:
                kind: dict[str, Any] = {"metavar": metavar} if metavar else {"action": "store_true"}
                added.append(group.add_argument(flag, help=text, **kind).dest)
        group.add_argument(*HELP, action="help", help="Show this help.")
        return added

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")

    def read(self, tokens: Sequence[str], most_values: int = 0) -> tuple[dict[str, Any], list[str]]:
        """The options that were given, by name, and the positional values."""
        options: list[str] = []
        values: list[str] = []
        seen: set[str] = set()
        rest = list(tokens)
        while rest:
            token = rest.pop(0)
            if token == "--":
                values += rest
                break
            if match := _OPTION.fullmatch(token):
                options.append(self._option(dashed(match[1]), match[2], rest, seen))
            else:
                values.append(token)
        given = vars(self.parse_args(options))
        self.refuse_extra(values[most_values:])
        return given, values

    def refuse_extra(self, values: Sequence[str]) -> None:
        if values:
            raise UsageError(
                f"{self.prog} has no place for {values[0]!r}.",
                f"Quote text that has spaces, and repeat an option for each value. See `{self.prog} --help`.",
            )

    def _option(self, flag: str, value: str | None, rest: list[str], seen: set[str]) -> str:
        """An option joined to its value, which is how argparse takes a value that starts with a dash."""
        actions = self._option_string_actions
        if (action := actions.get(flag)) is None:
            raise unknown("option", flag, (each for each in actions if each not in HELP))
        if action.dest in seen and not isinstance(action, argparse._AppendAction):
            self.error(f"{action.option_strings[0]} is given twice, and takes one value")
        seen.add(action.dest)
        if value is None and action.nargs != 0 and rest and dashed(rest[0].partition("=")[0]) not in actions:
            value = rest.pop(0)
        # argparse would drop a value of two dashes.
        return flag if value in (None, "--") else f"{flag}={value}"


class Line:
    """A command line, read from the left: first the words that name a command, then the rest."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self._rest = list(tokens)
        self._before: list[str] = []
        self.wants_json = "--json" in (tokens[: tokens.index("--")] if "--" in tokens else tokens)
        self.scope: str | None = None
        self.actor: str | None = None

    def word(self) -> str | None:
        """The next word of the command's name. Common options on the way to it are kept for later."""
        while self._rest:
            token = self._rest.pop(0)
            flag, equals, _ = token.partition("=")
            if flag not in COMMON and flag not in HELP:
                return token
            self._before.append(token)
            if flag in COMMON and COMMON[flag][0] and not equals and self._rest:
                self._before.append(self._rest.pop(0))
        return None

    def ask_for_help(self) -> None:
        self._before.append(HELP[0])

    def read(self, parser: Parser, most_values: int = 0) -> tuple[dict[str, Any], list[str]]:
        """The command's own options and its values. The common options are kept on the line."""
        names = parser.add_common()
        if any(token in HELP for token in self._before):
            parser.parse_args(HELP[:1])
        leading = Parser("", "", "")
        leading.add_common()
        common, _ = leading.read(self._before)
        options, values = parser.read(self._rest, most_values)
        for name in options.keys() & names:
            if common.setdefault(name, options[name]) != options.pop(name):
                parser.error(f"--{name} is given twice, and takes one value")
        for name in ("scope", "actor"):
            # An unset shell variable must not turn into the default, which is often an admin.
            if not common.get(name, name).strip():
                parser.error(f"--{name} is empty")
        self.scope, self.actor = common.get("scope"), common.get("actor")
        return options, values
