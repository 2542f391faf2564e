"""What generated code is written in: its module, and the names in scope."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bjc_compiler.codegen.link import prelude_names
from bjc_compiler.codegen.python_text import Names, literal
from bjc_grammar import ir

Kind = Literal["any", "value", "truth", "number", "text", "list", "collection"]
"""What a value is known to be, unless it is undecided. Only "any" can be missing or unseen."""

_OWN_NAMES = """self event hit own key fields arguments memory budget says matched met things facts annotations
ACTS ACT_CHECKS ACT_ROUTES BEHAVIOR BJC_FORMAT DEADLINES FINGERPRINT JUDGE PARTS ROUTES RULES SPEC"""


class Code(NamedTuple):
    text: str
    kind: Kind = "any"
    sure: bool = False
    """It is never undecided."""
    loose: bool = False
    """It is an `and` or an `or`, so it needs parentheses inside another."""
    on_arguments: bool = False
    """It is undecided only if the event's arguments could not be read, and then so is every other such test."""

    @property
    def operand(self) -> str:
        return f"({self.text})" if self.loose else self.text


TRUE = Code("True", "truth", sure=True)


class Module:
    """What the code of one module shares: the helpers that it uses, its global names, and its constants."""

    def __init__(self, version: int) -> None:
        self.version = version
        self.helpers: set[str] = set()
        self.methods: set[str] = set()
        self.reserved = {*prelude_names(), *_OWN_NAMES.split()}
        self.names = Names(self.reserved)
        self.constants: dict[str, Code] = {}
        self.definitions: dict[str, ir.Expression] = {}
        self.assignments: list[str] = []
        self._regexes: dict[tuple[str, bool], str] = {}

    def use(self, helper: str) -> str:
        self.helpers.add(helper)
        return helper

    def regex(self, regex: str, ignore_case: bool) -> str:
        if (regex, ignore_case) not in self._regexes:
            name = self._regexes[regex, ignore_case] = self.names.claim(f"regex {len(self._regexes) + 1}").upper()
            flags = ", re.IGNORECASE" if ignore_case else ""
            self.assignments.append(f"{name} = {self.use('re')}.compile({literal(regex)}{flags})")
        return self._regexes[regex, ignore_case]


@dataclass(frozen=True)
class Scope:
    fields: str = "fields"
    """The variable that bare names read: "fields", or "arguments" under `successful`."""
    of_act: bool = False
    names: dict[str, Code] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    """What messages call a name, where not by that name."""
    looping: frozenset[str] = frozenset()
    """The names of the innermost `for`."""
    depth: int = 0
    """How many loops it is in."""
