"""Splits a command's arguments into subcommand, options and operands, by its row in the table of programs."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple


class Program(NamedTuple):
    """A row of the table in programs.py, which explains the notation of `options`."""

    effect: Callable[[Any], None] | None = None
    """Is given the `Process`, and records what it does."""
    options: str = ""
    has_subcommands: bool = False
    is_wrapper: bool = False
    """Its options end at the first operand, since the rest belongs to another command."""


class _Option(NamedTuple):
    spellings: list[str]
    takes_value: bool = False
    needs_value: bool = False
    """If no value is attached to it, the next argument is its value."""
    meaning: str = ""
    """What the value is, such as INPUT or CWD."""


_UNLISTED = Program()


@cache
def _by_spelling(options: str) -> dict[str, _Option]:
    known: dict[str, _Option] = {}
    for notation in options.split():
        names, equals, meaning = notation.removesuffix("[=]").partition("=")
        option = _Option(names.split("|"), takes_value="=" in notation, needs_value=bool(equals), meaning=meaning)
        known |= dict.fromkeys(option.spellings, option)
    return known


class Invocation:
    """A command, taken apart. Each option is listed under all of its spellings, both bare and with its value.

    `git -C lib push -uf origin` has the subcommand `push`, the operand `origin`, and the options `-C`, `-C=lib`,
    `-u`, `--set-upstream`, `-f` and `--force`.
    """

    def __init__(self, argv: Sequence[str], programs: Mapping[str, Program]) -> None:
        self.path, *self.args = argv
        self.program = self.path.rpartition("/")[2].removesuffix(".exe")
        self.name = self.program
        """The program without its version: `python3.12` is python, and `npx jest@29` runs jest."""
        if self.name not in programs:
            self.name = self.program.partition("@")[0].rstrip("0123456789.")
        self.row = programs.get(self.name, _UNLISTED)
        """That of the subcommand, if there is one."""
        self.subcommand: list[str] = []
        self.options: list[str] = []
        self.operands: list[str] = []
        self.meanings: dict[str, list[str]] = {}
        """The options' values, by what the table says that they are."""

        self._known = _by_spelling(self.row.options)
        self._rest = iter(self.args)
        for argument in self._rest:
            if argument == "--":
                self.operands += self._rest
            elif argument in self._known or (argument.startswith("-") and argument != "-"):
                self._take_options(argument)
            elif self.row.has_subcommands:
                self._take_subcommand(argument, programs)
            else:
                self.operands.append(argument)
                if self.row.is_wrapper:
                    self.operands += self._rest

    def has(self, *options: str) -> bool:
        """Whether it has any of them."""
        return not set(options).isdisjoint(self.options)

    def values_of(self, *options: str) -> list[str]:
        values = []
        for option in options:
            values += [given.partition("=")[2] for given in self.options if given.startswith(f"{option}=")]
        return values

    @property
    def does_nothing(self) -> bool:
        if self.name == "find" and self.has("-exec", "-execdir"):  # Any `--help` belongs to the command that it runs.
            return False
        is_dry_run = "--dry-run" in self.options and not self.has("--dry-run=none", "--dry-run=false")
        return is_dry_run or "--help" in self.options

    def _take_subcommand(self, word: str, programs: Mapping[str, Program]) -> None:
        if self.name == "cargo" and word.startswith("+"):  # A toolchain, as in `cargo +beta test`.
            return
        self.subcommand.append(word)
        self.row = programs.get(" ".join([self.name, *self.subcommand]), _UNLISTED)
        if self.name == "git" and len(self.subcommand) == 1:
            # Git's own options stand only before the subcommand: `git commit -C` is another option than `git -C`.
            self._known = _by_spelling("-h|--help")
        self._known = self._known | _by_spelling(self.row.options)

    def _take_options(self, argument: str) -> None:
        """Takes one option, or a cluster of short ones, such as `-am` or `-n5`."""
        name, equals, value = argument.partition("=")
        if name.startswith("--") or name in self._known or self.name == "find":
            self._add(self._unabbreviated(name), value if equals else None)
            return
        if not self._known and len(argument) > 2:
            self.options.append(argument)  # It may be one option, as `-race` is, or several.
        for end, letter in enumerate(argument[1:], 2):
            option = self._known.get(f"-{letter}")
            if option and option.takes_value:
                self._add(f"-{letter}", argument[end:] or None)
                return
            self._add(f"-{letter}", None)

    def _unabbreviated(self, name: str) -> str:
        """Git takes any start of a long option that fits only one, such as `--force-w`."""
        if self.name != "git" or name in self._known or len(name) < 4:
            return name
        longer = [spelling for spelling in self._known if spelling.startswith(name)]
        return longer[0] if len(longer) == 1 else name

    def _add(self, name: str, value: str | None) -> None:
        option = self._known.get(name) or _Option([name])
        if value is None and option.needs_value:
            value = next(self._rest, None)
        if self.name == "git" and name.startswith("--"):
            self._drop_opposite_of(name)
        self.options += option.spellings
        if value is not None:
            self.options += [f"{spelling}={value}" for spelling in option.spellings]
            self.meanings.setdefault(option.meaning, []).append(value)
        if option.meaning == "MAIN":
            self.operands += self._rest

    def _drop_opposite_of(self, name: str) -> None:
        """In git, the last of `--verify` and `--no-verify` wins."""
        positive = name.replace("--no-", "--", 1)
        opposite = positive if name != positive else name.replace("--", "--no-", 1)
        spellings = self._known[opposite].spellings if opposite in self._known else [opposite]
        self.options = [option for option in self.options if option not in spellings]
