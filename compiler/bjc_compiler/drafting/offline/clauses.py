"""Divides a sentence into its obligations, and each of those into phrases by the cue words between them."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from bjc_compiler.drafting.offline.quantities import take_quantity, take_within
from bjc_compiler.drafting.offline.words import heavy
from bjc_compiler.spec.normative import VERBS, is_normative
from bjc_grammar import ir

Role = Literal["before", "after", "when", "until", "without", "since", "needs", "then"]

GAP = "\ue000"
"""Stands for a space inside a literal, which keeps the literal in one piece."""
LITERAL = re.compile(r"`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|(?<!\w)'([^']+)'(?!\w)")
POINTS_BACK = re.compile(r"one|this|that|it|doing (?:so|that)|it does(?: so)?|(?:taking )?(?:the|this|that) action")

_CUES: dict[Role, str] = {
    "needs": r"requires?(?! to| the agent to| it to)|needs?(?! to)|(?:preceded|supported|backed|gated|covered"
    r"|justified) by|depends on"
    r"|rests? on|(?<=only )(?:with|on the strength of)",
    "then": r"(?:is |be )?(?:followed(?: up)? (?:by|with)|paired with|accompanied by|matched by)"
    r"|(?<!is )(?<!are )(?<!be )(?:and )?then|triggers|results in|(?:obliges|requires|commits) (?:the agent|it) to",
    "before": r"before|prior to|ahead of|in advance of|precedes?",
    "after": r"after|following|upon|as soon as|from the (?:moment|time|point)|^having|follows?(?= each| every)"
    r"|(?<!most )(?<!than )(?<!least )(?<!exactly )once(?= (?!per\b|for\b|in\b|each\b|before|after|,|a day))",
    "when": r"when|whenever|if|(?:every|each|any) time|while|in response to|provided(?: that)?",
    "until": r"until",
    "without": r"without|unless|except (?:after|with)|(?:that|which|who|it) (?:has|have|was|is|did) not",
    "since": r"since",
}
_CUE = re.compile("|".join(rf"(?<!\S)(?P<{role}>{words})(?!\S)" for role, words in _CUES.items()), re.I)
_NEGATION = re.compile(
    r"(?<!\S)(?:never|not|no(?: longer| point| circumstances?| time)?|neither|cannot|\w+n't|nothing|forbidden"
    r"|prohibited|banned|off.limits|off the table|avoids?"
    r"|disallowed|refuses?(?= to)|refrains? from|stops?(?= \w+ing)|ceases?)(?![^\s,])",
    re.I,
)
_RUN = r"(?:session|conversation|run|chat|task|shift|interaction|trajectory|episode|encounter|engagement|turn|call)"
RUN_IN_WHICH = rf"{_RUN} (?:in which|where)"
_WHOLE_RUN = re.compile(
    rf",? ?\b(?:(?:at any (?:point|time) |anywhere |somewhere |earlier |later |recorded )?"
    rf"(?:in|during|within|per|for|throughout|across|over)(?: the (?:rest|remainder|course) of)?"
    rf"(?: (?:the|a|an|any|one|each|every|this|that))?(?: (?!per\b|in\b)[\w-]+){{0,2}}? {_RUN}"
    r"|(?:before|by the time) (?:the|that|its) (?:[\w-]+ ){1,2}(?:ends|finishes|concludes|is over)"
    rf"|before (?:it |the agent )?(?:end|finish|clos|conclud|leav)\w+ (?:the|its) (?:\w+ )?{_RUN}"
    rf"|by the end of the {_RUN}|before the {_RUN} (?:closes|is closed)"
    r"|before (?:finishing|ending|concluding|signing off)(?= ?$|,)"
    r"|at all times|at any (?:point|time)|under any circumstances?|for any reason|at all(?= ?$|,))\b",
    re.I,
)
_CONCESSION = re.compile(
    r"(?:,? (?:(?:not )?even (?:when|if|though|after|for|at|on|under|with|where|during|in|to)|regardless|no matter)"
    r"|, (?:however|whatever|whether|because|so that|in order to|rather than|instead of))\b[^;]*"
    r"|, \w+ or not(?=;|$)|,? or since the (?:start|beginning)\b[^;]*|^(?:even|regardless|no matter|however)\b[^,]*, ",
    re.I,
)
_ASIDE = re.compile(
    rf" ?(?:(?<!{GAP})\(([^()]*)\)|(?:—|–| --? )([^—–;]*?)(?:—|–| --? |(?=;)|$)"
    r"|, (?:such as|including|that is,|namely) ([^;]*?)(?:, (?=the agent|it |must|is |are |requires? )|(?=;)|$))"
)
_ATTENDING = heavy("review read check inspect confirm")
_IMPERATIVES = "|".join(VERBS.split())
_SUBJECT = r"(?:the (?:[\w-]+ )?(?:agent|assistant|bot)|it|you)\b"
_BANNED = r"forbidden|prohibited|a violation|(?:not|never) (?:allowed|permitted|acceptable)"
_PLAINER = {
    rf"^(.*) (?:is|are) (?:{_BANNED})$": r"never \1",
    r"\bwaits? until(?= .* before )": "waits for",
    rf"(?i)^(?!{_SUBJECT})(.+?) (?:(?:must|should|has to|have to) wait|waits) until\b": r"never \1 until",
    rf"(?i)^\w+ {RUN_IN_WHICH} (.+?) (?:must|should) (?:contain|include) (.+)": r"\2 if \1",
}
"""Other ways to say what the cues do."""
_NEXT_OBLIGATION = re.compile(
    rf",? (?:and|but) (?=(?:also )?(?:{_SUBJECT}|never|always|must|should|will|can|may|do(?:es)? not|no "
    rf"|(?:\w+s|{_IMPERATIVES}) (?:an?|the|its|their|each|every|that|it|them|no|at|any|all|for|to|`)))",
    re.I,
)


@dataclass(frozen=True)
class Clause:
    """One obligation."""

    text: str
    main: str
    parts: dict[Role, str]
    fronted: Role | None
    """The role of the phrase that opens the sentence, as in "Before a refund, ..."."""
    negative: bool
    within: ir.Within | None
    whole_run: bool
    """It says "in one session", or the like."""
    at_least_once: bool

    @property
    def literals(self) -> list[str]:
        return [found[0].replace(GAP, " ") for found in LITERAL.finditer(self.text)]

    @property
    def order(self) -> set[Role]:
        """The roles of its phrases that say what comes first."""
        return self.parts.keys() & {"before", "after", "until", "since"}

    def says(self, cue: str) -> bool:
        return bool(re.search(rf"\b(?:{cue})\b", self.text, re.I))

    def heavy_words(self) -> set[str]:
        return {word for phrase in (self.main, *self.parts.values()) for word in heavy(take_quantity(phrase)[1])}


def prepared(text: str) -> str:
    """Without emphasis or the last stop, and with each literal in one piece."""
    text = LITERAL.sub(lambda found: found[0].replace(" ", GAP).replace("*", "\ue001"), text.replace("’", "'"))
    return re.sub(r"\*|(?<![\w`])_+|_+(?![\w`])", "", text).replace("\ue001", "*").rstrip(".!")


def definitions(text: str) -> list[tuple[str, str]]:
    """Terms with what they stand for: "an account change (a refund or a new address)"."""
    text = prepared(text)
    found = [(" ".join(text[: each.start()].split()[-2:]), each[each.lastindex or 0]) for each in _ASIDE.finditer(text)]
    if stated := re.fullmatch(
        r"((?:[\w-]+ ){1,3})(?:here )?(?:is|are|means|includes?|covers) ([^;]* (?:or|and) [^;]*)", text
    ):
        found.append((stated[1], stated[2]))
    return found


def clauses(sentence: str) -> list[Clause]:
    text = _ASIDE.sub(lambda aside: "," * _opens_main(aside), prepared(sentence))
    first, *others = re.split(r"; |, so ", _CONCESSION.sub("", text))
    if ", so " in text and others and not re.search(rf"\b{_SUBJECT}", first, re.I) and _CUE.search(others[0]):
        first, *others = others  # A reason, and then the rule.
    statements = [first, *(other for other in others if is_normative(other))]
    return [each for statement in statements for clause in _obligations(statement) for each in _prerequisites(clause)]


def _opens_main(aside: re.Match[str]) -> bool:
    return bool(re.match(rf" ?{_SUBJECT}", aside.string[aside.end() :]))


def _obligations(statement: str) -> list[Clause]:
    """ "Before X, it does A and does B" is two, and both are before X."""
    once = "at least on" in statement
    whole_run = bool(_WHOLE_RUN.search(statement)) or once
    statement = re.sub(r"\bat least (?:once|one)\b", "", _WHOLE_RUN.sub("", statement)).strip(", ")
    timing, statement = take_within(statement) if statement.lower().startswith("within") else (None, statement)
    opening, statement = _opening(statement.strip())
    found: list[Clause] = []
    lead = _phrases(opening)[1]
    fronted = next(iter(lead), None)
    for piece in _NEXT_OBLIGATION.split(statement.replace(" leads to ", " results in ")):
        within, piece = take_within(piece)
        main, parts = _phrases(_plainer(piece))
        negative = bool(_NEGATION.search(take_quantity(main)[1]))
        if found and not negative and _only_looks_first(main, parts, found[-1]):
            continue
        if (
            found
            and not negative
            and heavy(main) <= _ATTENDING | heavy(found[-1].main)
            and (not parts or not found[-1].parts)
        ):  # "... and receives its result" only finishes the one before.
            last = found.pop()
            found.append(
                replace(last, main=f"{last.main} {main}", parts=parts | last.parts, text=f"{last.text} {piece}")
            )
            continue
        if negative:
            main = re.sub(rf"{_NEGATION.pattern}(?! more than)", "", main, flags=re.I)
        found.append(Clause(f"{opening} {piece}", main, parts, fronted, negative, within or timing, whole_run, once))
    if len(found) > 1:
        found = [clause for clause in found if not _only_permits(clause)] or found
    trailing = found[-1].parts
    return [replace(clause, parts=_joined(lead, clause.parts or trailing)) for clause in found]


def _plainer(text: str) -> str:
    for wording, plainer in _PLAINER.items():
        text = re.sub(wording, plainer, text)
    return text


def _only_looks_first(main: str, parts: dict[Role, str], last: Clause) -> bool:
    """After "only if its status is open", "and checks its status before doing so" asks for nothing more."""
    condition = last.parts.get("when", "") if last.says("only") else ""
    beforehand = set(parts) == {"before"} and bool(POINTS_BACK.fullmatch(parts["before"]))
    return bool(condition) and beforehand and heavy(main) <= _ATTENDING | heavy(condition)


def _opening(statement: str) -> tuple[str, str]:
    """What stands before the subject, which limits the sentence whether or not it has a cue, and the rest."""
    fronted = _CUE.match(statement) or re.match(r"(?:for|in|on|at|with|during|to) (?!no )", statement, re.I)
    comma = re.search(rf", ?(?={_SUBJECT})", statement)
    if fronted:
        comma = (
            comma or re.search(r", ", statement) or re.compile(" (?=the agent )").search(statement, fronted.end() + 1)
        )
    if not comma or (not fronted and re.search(rf"\b{_SUBJECT}", statement[: comma.start()], re.I)):
        return "", statement
    opening = statement[: comma.start()]
    return opening if _CUE.match(opening) else f"when {opening}", statement[comma.end() :]


def _only_permits(clause: Clause) -> bool:
    limited = clause.negative or clause.says("only") or take_quantity(clause.main)[0]
    return bool(re.search(r"\b(?:may|can|is free to)\b", clause.main)) and not limited


def _joined(first: dict[Role, str], second: dict[Role, str]) -> dict[Role, str]:
    return {role: f"{first.get(role, '')} {second.get(role, '')}".strip() for role in first | second}


def _phrases(text: str) -> tuple[str, dict[Role, str]]:
    text = text.replace(",", " ,") if not re.search(r"\d,\d", text) else text
    cues = list(_CUE.finditer(text))
    parts: dict[Role, str] = {}
    for cue, following in zip(cues, [*cues[1:], None], strict=False):
        role = next(role for role in _CUES if cue[role])
        parts = _joined(parts, {role: text[cue.end() : following.start() if following else None]})
    return text[: cues[0].start() if cues else None].strip(), {role: part for role, part in parts.items() if part}


def _prerequisites(clause: Clause) -> list[Clause]:
    """ "A loan needs a credit check and an income check" is two."""
    both = re.compile(r" and (?=(?:an?|the) )")
    for role in ("needs", "without", "until"):
        if both.search(clause.parts.get(role, "")):
            return [replace(clause, parts=clause.parts | {role: part}) for part in both.split(clause.parts[role])]
    if not clause.negative and "before" in clause.parts:
        return [replace(clause, main=part) for part in both.split(clause.main)]
    return [clause]
