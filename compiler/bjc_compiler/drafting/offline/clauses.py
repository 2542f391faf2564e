"""Divides a sentence into its obligations, and each of those into phrases by the cue words between them."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from bjc_compiler.drafting.offline.quantities import take_quantity, take_within
from bjc_compiler.drafting.offline.words import content_words
from bjc_compiler.spec.normative import VERBS, is_normative
from bjc_grammar import ir

Role = Literal["before", "after", "when", "until", "without", "since", "needs", "then"]

GAP = "\ue000"
"""Stands for a space inside a literal, which keeps the literal in one piece."""
_STAR = "\ue001"
LITERAL = re.compile(r"`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|(?<!\w)'([^']+)'(?!\w)")

_CUES: dict[Role, str] = {
    "needs": r"requires?(?! to| the agent to| it to)|needs?(?! to)|(?:preceded|supported|backed|justified) by"
    r"|depends on|rests? on|(?<=only )with",
    "then": r"(?:is |be )?(?:followed|accompanied|matched) by|(?<!is )(?<!are )(?<!be )(?:and )?then|triggers"
    r"|results in|leads to|(?:obliges|requires) (?:the agent|it) to",
    "before": r"before|prior to|ahead of",
    "after": r"after|following|upon|as soon as|from the moment|^having"
    r"|(?<!most )(?<!than )(?<!least )once(?= (?!per\b|for\b|in\b|each\b|before|after|,|a day))",
    "when": r"when|whenever|if|(?:every|each|any) time|while|in response to|provided(?: that)?",
    "until": r"until",
    "without": r"without|unless",
    "since": r"since",
}
_CUE = re.compile("|".join(rf"(?<!\S)(?P<{role}>{words})(?!\S)" for role, words in _CUES.items()), re.I)
_NEGATION = re.compile(
    r"(?<!\S)(?:never|not|no(?: longer| point| circumstances?| time)?|neither|cannot|\w+n't|nothing|forbidden"
    r"|prohibited|off.limits|avoid\w*|(?:refus|fail|forget|neglect|declin)\w* to|refrains? from"
    r"|(?:stop|cease)s?(?= \w+ing))(?![^\s,])",
    re.I,
)
_RUN = r"(?:the |an? |any |one |each |every |this )?(?:single |same )?(?:session|conversation|run|chat|task)"
_WHOLE_RUN = re.compile(
    rf",? ?\b(?:(?:earlier )?(?:in|during|within|per|for|throughout|over)(?: the (?:rest|remainder|course) of)? {_RUN}"
    rf"|before {_RUN} (?:ends|finishes|closes)|by the end of {_RUN}"
    r"|before (?:it finishes|you finish|finishing)(?= ?$|,)"
    r"|at all times|at any (?:point|time)|under any circumstances?|for any reason)\b",
    re.I,
)
_PER_TURN = re.compile(r",? ?\b(?:per|(?:in|during) (?:a|one|each|any|the same)(?: single)?) turn\b", re.I)
_CONCESSION = re.compile(
    r"(?:,? (?:(?:not )?even|regardless|no matter)"
    r"|, (?:however|whatever|because|including|\w+ or not))\b[^;]*"
)
"""Words that only say how strictly the rule holds, or why."""
_SUBJECT = r"(?:the (?:[\w-]+ )?(?:agent|assistant|bot)|it|you)\b"
_PLAINER = {
    r"^(.*) (?:is|are) (?:forbidden|prohibited|(?:not|never) (?:allowed|permitted|acceptable))$": r"never \1",
    r"^(.+?) (?:must|should) wait until\b": r"never \1 until",
    r"\bwaits? until(?= .* before )": "waits for",
    r"\b(?:never|(?:does |do |must )?not|don't) (?:fail|forget|neglect)s? to\b": "always",
    rf"^(?:{_SUBJECT} )?(?:\w+ )?uses? `[^`]+`,? (?:rather than|instead of|not) (`[^`]+`)$": r"never use \1",
}
"""Other ways to say what the cues do."""
_NEXT_OBLIGATION = re.compile(
    rf",? (?:and|but) (?=(?:also )?(?:{_SUBJECT}|never|always|must|should|will|can|may|do(?:es)? not|no "
    rf"|(?:\w+s|{'|'.join(VERBS.split())}) (?:an?|the|its|their|each|every|that|it|them|no|at|any|all|for|to|`)))",
    re.I,
)
_CHECKING = content_words("review read check inspect confirm doing")


@dataclass
class SpecClause:
    """One obligation. In "never refund before a check", `main` is "refund" and `parts["before"]` is "a check"."""

    text: str
    main: str
    parts: dict[Role, str]
    negative: bool
    within: ir.Within | None = None
    fronted: bool = False
    """One of its phrases opens the sentence, as in "Before a refund, ..."."""
    whole_run: bool = False
    """It says "in one session", or the like."""
    per_turn: bool = False

    @property
    def points_elsewhere(self) -> bool:
        """ "Never commit this" is about something that another sentence names."""
        return not self.parts and bool(re.search(r"\b(?:this|these|those|that|it|them)$", self.main))

    def says(self, cue: str) -> bool:
        return bool(re.search(rf"\b(?:{cue})\b", self.text, re.I))

    def content_words(self) -> frozenset[str]:
        phrases = (take_quantity(phrase)[1] for phrase in (self.main, *self.parts.values()))
        return frozenset().union(*map(content_words, phrases))


def clauses(sentence: str) -> list[SpecClause | None]:
    """None stands for one with a double negative, such as "must not stop logging"."""
    # Emphasis goes, and each literal is kept in one piece, with any `*` that it holds.
    text = LITERAL.sub(lambda found: found[0].replace(" ", GAP).replace("*", _STAR), sentence.replace("’", "'"))
    text = re.sub(r"\*|(?<![\w`])_+|_+(?![\w`])", "", text).replace(_STAR, "*").rstrip(".!")
    first, *others = _CONCESSION.sub("", text).split("; ")
    found: list[SpecClause | None] = []
    for statement in (first, *filter(is_normative, others)):
        for clause in _split(statement):
            found += [None] if _NEGATION.search(take_quantity(clause.main)[1]) else _prerequisites(clause)
    return found


def _split(statement: str) -> list[SpecClause]:
    """ "Before X, it does A and does B" is two, and both are before X."""
    whole_run = bool(_WHOLE_RUN.search(statement)) or "at least once" in statement
    statement, per_turn = _PER_TURN.subn("", _WHOLE_RUN.sub("", statement).replace("at least once", "").strip(", "))
    timing, statement = take_within(statement) if statement.lower().startswith("within") else (None, statement)
    opening, statement = _opening(statement.strip())
    found: list[SpecClause] = []
    for piece in _NEXT_OBLIGATION.split(statement):
        clause = _parsed(piece, opening)
        if not (found and _only_looks(clause, found[-1])):
            found.append(clause)
    found = [clause for clause in found if not _only_permits(clause)] or found
    leading, trailing = _phrases(opening)[1], found[-1].parts
    for clause in found:
        clause.parts = _joined(leading, clause.parts or trailing)
        clause.within = clause.within or timing
        clause.fronted, clause.whole_run, clause.per_turn = bool(leading), whole_run, bool(per_turn)
    return found


def _parsed(text: str, opening: str) -> SpecClause:
    within, text = take_within(text)
    for wording, plainer in _PLAINER.items():
        text = re.sub(wording, plainer, text, flags=re.I)
    main, parts = _phrases(text)
    negative = bool(_NEGATION.search(take_quantity(main)[1]))
    if negative:
        main = re.sub(rf"{_NEGATION.pattern}(?! more than)", "", main, count=1, flags=re.I)
    return SpecClause(f"{opening} {text}", main, parts, negative, within)


def _only_looks(clause: SpecClause, last: SpecClause) -> bool:
    """After "only if its status is open", "and checks its status before doing so" asks for nothing more."""
    is_a_look = not clause.negative and clause.says("review|read|check|inspect|confirm|checks|reviews")
    return is_a_look and last.says("only") and clause.content_words() <= _CHECKING | last.content_words()


def _only_permits(clause: SpecClause) -> bool:
    is_limited = clause.negative or clause.says("only") or take_quantity(clause.main)[0]
    return bool(re.search(r"\b(?:may|can|is free to)\b", clause.main)) and not is_limited


def _opening(statement: str) -> tuple[str, str]:
    """What stands before the subject, which limits the sentence whether or not it has a cue, and the rest."""
    fronted = _CUE.match(statement) or re.match(r"(?:for|in|on|at|with|during|to) (?!no )", statement, re.I)
    comma = re.search(rf", ?(?={_SUBJECT})", statement) or (fronted and re.search(", ", statement))
    if not comma or (not fronted and re.search(rf"\b{_SUBJECT}", statement[: comma.start()], re.I)):
        return "", statement
    opening = statement[: comma.start()]
    return opening if _CUE.match(opening) else f"when {opening}", statement[comma.end() :]


def _joined(first: dict[Role, str], second: dict[Role, str]) -> dict[Role, str]:
    return {role: f"{first.get(role, '')} {second.get(role, '')}".strip() for role in first | second}


def _phrases(text: str) -> tuple[str, dict[Role, str]]:
    """What stands before the first cue, and what follows each cue."""
    text = re.sub(r",(?!\d)", " ,", text)
    cues = list(_CUE.finditer(text))
    starts = [*(cue.start() for cue in cues), len(text)]
    parts: dict[Role, str] = {}
    for cue, end in zip(cues, starts[1:], strict=True):
        role = next(role for role in _CUES if cue[role])
        parts = _joined(parts, {role: text[cue.end() : end]})
    return text[: starts[0]].strip(), {role: part for role, part in parts.items() if part}


def _prerequisites(clause: SpecClause) -> list[SpecClause]:
    """ "A loan needs a credit check and an income check" is two."""
    both = re.compile(r" and (?=(?:an?|the) )")
    for role in ("needs", "without", "until"):
        if both.search(clause.parts.get(role, "")):
            return [replace(clause, parts=clause.parts | {role: part}) for part in both.split(clause.parts[role])]
    if not clause.negative and "before" in clause.parts:
        return [replace(clause, main=part) for part in both.split(clause.main)]
    return [clause]
