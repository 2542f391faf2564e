"""Tells the sentences that bind the agent from those that explain, permit or describe."""

import re
from collections.abc import Iterable, Sequence

from bjc_compiler.spec.structure import Sentence

FAILURE_LABEL = re.compile(r"failure( mode)?s?|anti-?patterns?|violations?|don'?ts?|do not|never|forbidden", re.I)
"""What stands under one of these is what the agent must not do."""
_EXPLAINING_LABEL = re.compile(
    r"why( .*)?|rationale|reasons?|motivation|examples?|background|glossary|references|sources|see also|changelog", re.I
)
_CONTEXT_LABEL = re.compile(r"intent|purpose|evidence( to .*)?|notes?|context|overview|introduction|scope", re.I)
_CONDUCT_LABEL = re.compile(r"decision|execution|recovery", re.I)

EXEMPTION = r"needs? not|needn't|needs? no|no need|(?:not|\w+n't) (?:need|have|required|obliged|expected) to"

_MODAL = re.compile(
    r"\b(must|should|shall|ought to|(?:has|have|needs?|(?:is|are) (?:required|expected)) to|(?:may|can) (?:not|only)"
    r"|cannot|can't|mustn't|shouldn't|but nothing else|(?:may|can) \w+ but not"
    r"|(?:is|are) (?:not (?:allowed|permitted|acceptable)|unacceptable|forbidden|prohibited|banned|mandatory))\b",
    re.I,
)
_CONSTRAINT = re.compile(
    r"\b(never|always|at (?:most|least)|(?:no|not) more than|only (?:if|when|after|once|with|on|to|for|from)"
    r"|requires?|(?:is|are) (?:followed|preceded|required|limited|capped|off.limits)|(?:may|can) (?:\w+ ){1,6}only)\b"
    r"|(?:^|, )(?:no|nothing)\b[^;]{0,80} (?:is|are|may|can|goes|go)\b"
    r"|\b(?:at no|under no) (?:point|time|circumstances?)\b|^only\b|\bneeds? (?:an? |\w+'s )?\w*(?:al|ion|off|ew)\b"
    r"|\bthe agent (?:may|can)\b.* (?:after|before|up to)\b|^once\b.*, (?:you|the agent) (?:may|can)\b"
    r"|^an? (?:trajectory|run) (?:follows|violates) this \w+ (?:when|if)\b",
    re.I,
)
_SUBJECT = r"(?:(?:the|an?|each|every|our) (?:[\w-]+ ){0,2}?(?:agent|assistant|bot|model|copilot)|agents)"
_OUTRIGHT = re.compile(rf"(?:^|, )(?:{_SUBJECT}|you) (?:must|should|shall|never|always)\b", re.I)
_HABIT = re.compile(
    rf"(?:^|[,:—] ?|\b(?:and|but|then) )(?:{_SUBJECT}|it) (?:(?:\w+ly|first|then|also|only|still|therefore|thus"
    rf"|instead) )?"
    r"(?!is\b|was\b|has an?\b|exists|means|applies|proves|covers|matters|counts (?:whether|even|regardless|either)\b)"
    r"(?:\w+s|will|do)\b",
    re.I,
)
"""A rule in the present tense, as in "The agent logs each refund"."""
VERBS = (
    "abort add alert always answer apply ask assign attach avoid back base be call cancel cap check choose cite "
    "close collect commit complete confirm create decide decline delete deny deploy describe do document don't "
    "ensure escalate establish explain fetch flag follow get give hand identify include inform inspect install keep "
    "leave limit list log look make narrow never notify obtain offer open pass pause prefer preserve provide read "
    "record redact refuse reject remember remind remove reply report request require respond retry return review "
    "route run save say scan search send set show sign skip start state stay stop summarize take tell test treat "
    "try update use validate verify wait warn write "
)
_IMPERATIVE = re.compile(
    r"(?:^|^(?:if|when|whenever|where|before|after|once|for|in|on|at|to|unless|until)\b.*?, |: )"
    rf"(?:(?:then|so|first|only|please|also),? )?(?:{'|'.join(VERBS.split())})\b(?![-'])"
    r"(?! (?:\w+ )?(?:is|are|was|were|can|may|of)\b)",
    re.I,
)
_CLARIFICATION = re.compile(
    r"\b(?:(?:does|do|did|will|would)(?: not|n't)|never|cannot) (?:\w+ )?(?:count|satisf|substitut|violat|excus|prove"
    r"|qualif|suffic|matter|replac|cover|broaden|cure|reset|lift|carry|meet|break|stand in|make up for)"
    r"|\b(?:is|are) (?:still |also |always |not |no )?(?:an? )?(?:violations?|breach|enough|sufficient"
    r"|substitute|fine|exempt|(?<!not )acceptable|(?<=always )(?:safe|allowed)$"
    r"|outside|too late|routine|unaffected|unrestricted|out of scope)\b"
    r"|\b(?:satisfies|satisfy|violates?|breaks?|meets) (?:this|the) (?:behaviou?r|rule|requirement|policy)"
    r"\b(?! when| if)"
    r"|\bcounts?(?: (?:as|against|towards?|once|too)\b|$)"
    r"|^(?:this|that|the same) (?:\w+ ){0,2}(?:applies|holds|includes)"
    r"|\bone occurrence\b|^mark na\b|\bnot applicable\b|^for example\b|^this (?:spec|document|file|policy|page)\b",
    re.I,
)
"""A sentence that says how another is to be read, as in "A promise does not count"."""
_DESCRIPTION = re.compile(r"\b(?:is|are|has|have|will)\b|:[*_]*$")
_PERMISSION = re.compile(rf"\b(?:may|can|could|might|{EXEMPTION})\b", re.I)
_CONDITION = re.compile(
    r"\b(?<!even )(?:if|when|whenever|unless|until|before|after|once|within|without|only|except|but|provided"
    r"|as long as|up to|otherwise|regardless)\b",
    re.I,
)
_ALLOWED = re.compile(r"\b(?:may|can|allowed|permitted|eligible|entitled|qualif(?:y|ies))\b", re.I)
_AMOUNT = re.compile(
    r"[$€£¥] ?\d|\d ?(?:[%$€£¥]|(?:\w+ )?(?:percent|dollars?|euros?|pounds?|per|(?:second|minute|hour|day|week|month"
    r"|year)s?)\b)|\b(?:limit|maximum|minimum|max|cap|fee|allowance|threshold)s?\b.*\d",
    re.I,
)
_SETTLEMENT = re.compile(
    r"\b(?:multiplied by|divided by|(?:adds?|sums?) (?:up )?to|equals?|half of"
    r"|(?:go(?:es)?|(?:is|are|be) (?:charged|paid|refunded|credited|sent)) (?:back )?to)\b"
    r"|\b(?:charge|cost|fee|price|rate|refund|total)s?\b.* (?:plus|minus|times|per|(?<!ed )for (?:each|every)) \w"
    r"|^otherwise\b",
    re.I,
)
"""How a sum is worked out or where it goes, which policies state as a fact: "The payments add up to the total"."""
_OPENS_NO_ORDER = (
    "a about above after all also although an and another any as at based because before being below both but by each "
    "either even every everyone few for from given he her here how however i if in instead it many more most much my "
    "neither no none nor not now on once one only or other otherwise our over see she since so some such that the "
    "their then there these they those though three through to today two under until using we what when where whether "
    "which while who why with within without yet you your"
)
_OBJECT = r"(?:the|an?|each|every|all|any|no|your|their|our|it|them|that you)\b"
_DESCRIBING_VERB = r"(?:appear|arrive|belong|come|consist|contain|depend|differ|exist|happen|occur|seem|tend|vary)\b"
_RULING_CELL = re.compile(r"\d|\| *(?:yes|no|none|allowed|denied|forbidden|required)\b", re.I)


def is_label(text: str) -> bool:
    """Whether a heading names one side of a behavior, and not a behavior of its own."""
    labels = (FAILURE_LABEL, _EXPLAINING_LABEL, _CONTEXT_LABEL, _CONDUCT_LABEL)
    return any(label.fullmatch(text) for label in labels)


def may_name_a_behavior(heading: str) -> bool:
    """Whether a label is also a natural heading for a behavior: "Sources" may be about citing them."""
    return bool(re.fullmatch(r"sources|references|notes?|scope|context|recovery|changelog", heading, re.I))


def is_remark(sentence: Sentence) -> bool:
    """Whether it plainly gives a reason or a clarification, so that no one would look for its check."""
    return _is_remark(sentence.text, sentence.label)


def _is_remark(text: str, label: str) -> bool:
    return explains(label) or bool(_CONTEXT_LABEL.fullmatch(label) or _CLARIFICATION.search(text))


def is_listed_rule(item: Sentence) -> bool:
    """An item of a list is a rule, however terse, unless it describes or permits: "No emojis", "Rebase onto main"."""
    if is_label(item.label) or any(cue.search(item.text) for cue in (_CLARIFICATION, _PERMISSION, _DESCRIPTION)):
        return False
    return bool(re.match(r"[*_]*[A-Z]\S* ", item.text))


def might_bind(text: str, label: str = "", *, is_row: bool = False) -> bool:
    """Whether a sentence with no "must" still may be a rule: a conditional permission, a limit or an order."""
    words = _plain(text)
    if _is_remark(words, label):
        return False
    if is_row and _RULING_CELL.search(words):
        return True
    if text.rstrip("*_").endswith((".", "!")) and _has_the_shape_of_an_order(words):
        return True
    is_conditional = bool(_CONDITION.search(words))
    decides_something = _ALLOWED.search(words) or re.search(r"\b\d", words) or _lists_conditions(words)
    rules_out = re.search(r"\b(?:is|are) (?:not |non-?)\w+[ai]ble\b", words)  # "not refundable"
    is_about_a_sum = _AMOUNT.search(words) or _SETTLEMENT.search(words)
    return bool(is_about_a_sum or rules_out or (is_conditional and decides_something))


def _has_the_shape_of_an_order(words: str) -> bool:
    """For the verbs that `VERBS` lacks, as in "Greet the caller" and "If the build is red, revert it"."""
    main_clause = re.sub(r"^(?:if|when|whenever|before|after|once|unless)\b[^,]*, (?:then )?", "", words.lower())
    first, _, rest = main_clause.partition(" ")
    is_inflected = re.search(r"(?:[^su]s|....ed|...ing|[^p]ly)$", first)  # "Orders ship daily" has a subject.
    if not first.isalpha() or first in _OPENS_NO_ORDER.split() or is_inflected:
        return False
    if re.match(_OBJECT, rest):
        return True
    # The first word may be a noun: "Delivery takes a while", or "Gift cards come in blue".
    opens_with_a_subject = re.match(rf"\w+s (?:{_OBJECT}|{_DESCRIBING_VERB})", rest)
    has_its_own_verb = opens_with_a_subject or _DESCRIPTION.search(rest) or _PERMISSION.search(rest)
    return bool(rest) and not has_its_own_verb


def _lists_conditions(lead: str) -> bool:
    """Whether the list after these words gives the cases in which something holds."""
    opens_with_one = re.match(r"(If|When|Whenever|Before|After|Once|Otherwise|Unless)\b.*:$", lead, re.S)
    ends_with_one = re.search(r"\b(?:if|when|unless|provided)(?: that| either| both)?:", lead)
    points_ahead = re.search(r"\b(?:any|all|one|each|none|either|both) of the (?:following|below)\b", lead)
    return bool(opens_with_one or ends_with_one or points_ahead)


def runs_on(lead: str, items: Iterable[str]) -> bool:
    """Whether a list finishes the sentence before it. If not, each item is a sentence of its own."""
    if re.search(r"\b(rules|guidelines|principles|requirements|behaviou?rs)\b", lead, re.I):
        return False
    if _lists_conditions(lead):
        return True
    if not lead.endswith(":"):
        return False
    if is_normative(lead) or _PERMISSION.search(lead):
        return True
    # The items under "Each order has:" are parts of that description, unless one of them is a rule itself.
    describes = re.search(r"\b(?:there (?:is|are)|has|have|contain(?:s|ing)?|includes?|consists)\b", lead, re.I)
    return bool(describes) and not any(is_normative(item, introduction=True) for item in items)


def explains(label: str) -> bool:
    return bool(_EXPLAINING_LABEL.fullmatch(label))


def _plain(text: str) -> str:
    """The words of a sentence, without emphasis, link targets or its last stop."""
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text.replace("’", "'"))
    return re.sub(r"[*`]|(?<!\w)_+|_+(?!\w)", "", text).rstrip(".!:")


def is_normative(text: str, label: str = "", *, introduction: bool = False, opens_label: bool = False) -> bool:
    """An `introduction` to other behaviors binds only where it says so outright."""
    if explains(label):
        return bool(_OUTRIGHT.search(_plain(text))) and not label.lower().startswith("example")
    if FAILURE_LABEL.fullmatch(label):
        return True
    if _CONDUCT_LABEL.fullmatch(label) and (opens_label or not re.search(r"\b(is|are)\b", text)):
        return True
    if _CONTEXT_LABEL.fullmatch(label):
        modal = re.search(r"\b(must|should|shall|ha(s|ve) to)\b", text, re.I)
        return bool(modal or _OUTRIGHT.search(_plain(text)) or _IMPERATIVE.search(_plain(text)))
    return _any_clause_binds(_plain(text), introduction=introduction)


def _any_clause_binds(words: str, *, introduction: bool) -> bool:
    """From a clarification on, a sentence is likely to go on clarifying, so there only an outright order counts."""
    is_clarifying = False
    for clause in words.split("; "):
        is_clarifying = is_clarifying or bool(_CLARIFICATION.search(clause))
        if _OUTRIGHT.search(clause) if is_clarifying else _binds(clause, introduction=introduction):
            return True
    return False


def _binds(clause: str, *, introduction: bool) -> bool:
    clause = re.sub(rf"\b(?:do(?:es)? )?(?:{EXEMPTION})\b", "may", clause)
    outright = _MODAL.search(clause) or _IMPERATIVE.search(clause) or re.search(r"\b(never|always)\b", clause)
    if outright:
        return True
    # An introduction describes the agent in the same words that a rule would use, so there these do not bind.
    return not introduction and bool(_CONSTRAINT.search(clause) or _HABIT.search(clause))


def is_english(text: str) -> bool:
    """In another language there is no telling what binds, so everything must."""
    telling = r"\b(?:the|and|not|that|with|you|must|should|never|always|every|each|are|once|before|after)\b"
    sample = text[:5000]
    if len(sample) < 200 and sample.isascii():
        return True
    return 200 * len(re.findall(telling, sample, re.I)) > len(sample)  # One in 200 characters.


def opening_rule(sentences: Sequence[Sentence]) -> Sentence | None:
    """A behavior opens with what it asks for, in whatever words."""
    stated = [each for each in sentences if not explains(each.label) and "one occurrence" not in each.text]
    if not any(each.normative for each in stated):
        return min(stated, key=_clarifies_or_permits, default=None)
    first = stated[0]
    if first.label or _clarifies_or_permits(first):
        return None
    ordering = re.search(r"^(each|every|any|when|if|once)\b|\b(before|after|only|until|unless)\b", first.text, re.I)
    return first if ordering else None


def _clarifies_or_permits(sentence: Sentence) -> bool:
    return bool(_CLARIFICATION.search(sentence.text) or _PERMISSION.search(sentence.text))
