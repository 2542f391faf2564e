"""Splits a command's arguments into subcommand, options and operands, by its row in the table of programs."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache

from bjc_acts.tables import NO_TESTS, PROGRAMS, TEST_GOALS, TESTS
from bjc_acts.words import UNKNOWN

Grammar = dict[str, tuple[list[str], str]]
"""For each spelling of an option: all of its spellings, and the marks after them in the table."""

# For these, options end at the first operand, since the rest belongs to another command.
_RUNS_THE_REST = ("run", "run 1", "shell", "xargs", "evaluate", "python", "trap")
_ROWS = {name: row for names, row in PROGRAMS.items() for name in names.split(", ")}
_NO_TESTS = frozenset(NO_TESTS.split())


@cache
def _grammar(options: str) -> Grammar:
    grammar: Grammar = {}
    for option in options.split():
        names = option.rstrip("=?<>@!$")
        spellings = names.split("|")
        grammar |= dict.fromkeys(spellings, (spellings, option[len(names) :]))
    return grammar


class Invocation:
    """`git -C lib push -uf origin` has the subcommand `push`, the operand `origin`, and the options `-C`, `-C=lib`,
    `-u`, `--set-upstream`, `-f` and `--force`."""

    def __init__(self, argv: Sequence[str], own_programs: Mapping[str, str]) -> None:
        self.program = argv[0].rpartition("/")[2].removesuffix(".exe")
        self.args = list(argv[1:])
        self.subcommand: list[str] = []
        self.options: list[str] = []
        self.operands: list[str] = []
        self.values: list[tuple[str, str]] = []
        """Each option's value, after its marks."""
        # `python3.12` is python, and `npx jest@29` runs jest.
        self.name = self.program if self.program in _ROWS else self.program.partition("@")[0].rstrip("0123456789.")
        self.role, options = _ROWS.get(self.name, ("", ""))
        self.role = own_programs.get(self.program, self.role)
        self._grammar = _grammar(options)
        self._rest = self.args[::-1]
        while self._rest:
            self._take(self._rest.pop())

    def _take(self, argument: str) -> None:
        if argument == "--":
            self._end_options()
        elif argument.startswith("-") and argument != "-":
            self._option(argument)
        elif self.role == "choose":
            self._choose(argument)
        else:
            self.operands.append(argument)
            if self.role in _RUNS_THE_REST:
                self._end_options()

    def _end_options(self) -> None:
        self.operands += reversed(self._rest)
        self._rest = []

    def _choose(self, word: str) -> None:
        if self.name == "cargo" and word.startswith("+"):  # A toolchain.
            return
        self.subcommand.append(word)
        self.role, options = _ROWS.get(" ".join([self.name, *self.subcommand]), ("", ""))
        # Git's own options stand only before the subcommand: `git commit -C` is another option than `git -C`.
        is_git = self.name == "git" and len(self.subcommand) == 1
        self._grammar = (_grammar("-h|--help") if is_git else self._grammar) | _grammar(options)

    def _option(self, argument: str) -> None:
        name, equals, value = argument.partition("=")
        if name.startswith("--") or name in self._grammar or self.name == "find":
            self._add(self._unabbreviated(name), value if equals else None)
            return
        if not self._grammar and len(argument) > 2:
            self.options.append(argument)  # It may be one option, as `-race` is, or several.
        for place, letter in enumerate(argument[1:], 2):
            takes_value = self._grammar.get(f"-{letter}", ([], ""))[1]
            self._add(f"-{letter}", argument[place:] or None if takes_value else None)
            if takes_value:
                break

    def _unabbreviated(self, name: str) -> str:
        if self.name != "git" or name in self._grammar or len(name) < 4:
            return name
        longer = [spelling for spelling in self._grammar if spelling.startswith(name)]
        return longer[0] if len(longer) == 1 else name

    def _add(self, name: str, value: str | None) -> None:
        spellings, marks = self._grammar.get(name, ([name], ""))
        if value is None and marks.startswith("=") and self._rest:
            value = self._rest.pop()
        if self.name == "git" and name.startswith("--"):  # The last of `--verify` and `--no-verify` wins.
            opposite = "--" + name[5:] if name.startswith("--no-") else "--no-" + name[2:]
            undone = self._grammar.get(opposite, ([opposite], ""))[0]
            self.options = [option for option in self.options if option not in undone]
        self.options += spellings
        if value is not None:
            self.options += [f"{spelling}={value}" for spelling in spellings]
            self.values.append((marks, value))
        if self.role == "python" and name in ("-c", "-m"):
            self._end_options()

    def has(self, *options: str) -> bool:
        return not set(options).isdisjoint(self.options)

    def values_of(self, option: str) -> list[str]:
        return [given.partition("=")[2] for given in self.options if given.startswith(f"{option}=")]

    def marked(self, mark: str) -> list[str]:
        return [value for marks, value in self.values if mark in marks]

    @property
    def does_nothing(self) -> bool:
        is_dry = "--dry-run" in self.options and not self.has("--dry-run=none", "--dry-run=false")
        return is_dry or "--help" in self.options

    def runs_tests(self, own_tests: Sequence[str]) -> bool:
        if UNKNOWN in self.program or not (own_tests or self.name in _test_programs() or "test" in self.name):
            return False
        if not _NO_TESTS.isdisjoint(self.args + self.options) or self.args in (["-V"], ["-h"]):
            return False
        words = [word.rpartition("/")[2] for word in (*self.subcommand, *self.operands)]
        if any(_starts_with([self.program, *words], test) for test in own_tests):
            return True
        return self._is_known_test(words)

    def _is_known_test(self, words: list[str]) -> bool:
        for programs, goals in TEST_GOALS.items():
            if self.name in programs.split() and "-x" not in self.options:
                return any(fnmatchcase(word, goal) for word in words for goal in goals.split())
        if self.name == "node":
            return "--test" in self.options
        tests = _test_programs().get(self.name) or _test_programs()["*"]
        return any(_starts_with([self.name, *words], test) for test in tests)


def _starts_with(words: list[str], command: str) -> bool:
    wanted = [word.rpartition("/")[2] for word in command.split() if not word.startswith("-")]
    return len(words) >= len(wanted) and all(map(fnmatchcase, words, wanted))


@cache
def _test_programs() -> dict[str, list[str]]:
    """The rows of TESTS by program. Those whose program has a wildcard are under `*`."""
    by_program: dict[str, list[str]] = {name: [] for name in " ".join([*TEST_GOALS, "node sh bash zsh"]).split()}
    for test in TESTS.split(", "):
        by_program.setdefault(re.sub(r".*\*.*", "*", test.split()[0]), []).append(test)
    return by_program
