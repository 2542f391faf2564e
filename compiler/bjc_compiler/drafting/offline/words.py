"""Reduces prose and identifiers to words that can be compared."""

import re
from functools import cache
from itertools import pairwise
from os.path import commonprefix

import snowballstemmer  # type: ignore[import-untyped]

_STEMMER = snowballstemmer.stemmer("english")
_STOP_WORDS = """a an the any each every all some its their his her our your this that these those it they them he she
    you we one s t is are was were be been being has have had having do does did will would shall should must may can
    could to of in on at by for from with into onto via as and or nor either both also still then first always only
    ever there here which who whose what so such same up out off back per further more yet already just itself
    themselves agent agents assistant bot about against across through within over than anything"""
_IRREGULAR = {
    "paid": "pay", "sent": "send", "ran": "run", "made": "make", "wrote": "write", "written": "write", "took": "take",
    "taken": "take", "gave": "give", "given": "give", "got": "get", "built": "build", "held": "hold", "told": "tell",
    "left": "leave", "kept": "keep", "shown": "show", "found": "find", "cancelled": "cancel", "cancelling": "cancel",
    "cancellation": "cancel", "db": "database", "config": "configuration", "repo": "repository", "prod": "production",
    "env": "environment", "msg": "message", "doc": "document", "auth": "authenticate", "qty": "quantity",
}  # fmt: skip
_DERIVING_ENDING = re.compile(r"[aeiy]|[ae]n[ct]|ment|ic|ur|at|al|ion|er|or|ful|iv|l|t")
STOP_WORDS = frozenset(_STOP_WORDS.split())


@cache
def stem(word: str) -> str:
    return str(_STEMMER.stemWord(_IRREGULAR.get(word, word)))


def tokens(text: str) -> list[str]:
    """The words of prose, or of a name in any case style, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)", " ", text).lower())


@cache
def stems(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(stem(token) for token in tokens(text) if token not in STOP_WORDS))


def stem_set(text: str) -> frozenset[str]:
    return frozenset(stems(text))


LIGHT_VERBS = stem_set("run perform execute issue make create process submit send place request start apply call post")
"""A tool's name may have one of these where the spec has only the noun: "a refund" is `issue_refund`."""
_GENERAL = LIGHT_VERBS | stem_set(
    """attempt action use take obtain receive get number time new next previous prior earlier last latest try
    single occur happen come go ensure need require allow permit given distinct different unique result total tool
    combined immediately promptly subsequent afterwards later beforehand wait rest field value argument equal set
    include contain lead show return least id appear arrive raise limit output outcome keep"""
)
SUCCESS = stem_set("pass succeed success successful ok clear approved granted valid confirmed verified accepted")
FAILURE = stem_set("fail failure error unsuccessful denied rejected declined invalid")
NEGATIONS = stem_set("not no never non without unless except outside other another but")
LOOKING_UP = "get fetch lookup look retrieve read view query pull load consult access"
_SYNONYMS = [
    stem_set(LOOKING_UP),
    stem_set("update modify change edit alter"),
    stem_set("delete remove drop erase destroy"),
    stem_set("log record note"),
    stem_set("verify confirm check validate authenticate"),
    stem_set("create add"),
    stem_set("send email message notify"),
    stem_set("search find"),
    stem_set("customer user client"),
    stem_set("amount price cost"),
]


@cache
def content_words(text: str) -> frozenset[str]:
    """The words that a check must account for. In "the customer's identity", the customer is not one."""
    return stem_set(re.sub(r"\b(?:user|customer|client|agent)'s\b", "", text)) - _GENERAL


def _is_same_word(one: str, other: str) -> bool:
    """The stemmer leaves `verifi` and `verif` apart, and `pay` and `payment`."""
    shared = len(commonprefix([one, other]))
    endings = [word[shared:] for word in (one, other) if word[shared:]]
    if len(endings) == 1:  # One word begins with the other.
        return endings == ["ment"] or (shared > 3 and bool(_DERIVING_ENDING.fullmatch(endings[0])))
    return not endings or (shared >= 5 and max(map(len, endings)) <= 2)


class Words:
    """A stretch of prose, ready to be compared with the words of names."""

    def __init__(self, text: str) -> None:
        self.stems = stems(text)
        self._compounds: dict[str, frozenset[str]] = {}
        for first, second in pairwise(tokens(text)):  # "Rolls back" is `rollback`.
            for joined in (first + second, stem(first) + second):
                self._compounds[stem(joined)] = stem_set(f"{first} {second}")

    def same_as(self, term: str) -> frozenset[str]:
        return self._compounds.get(term) or frozenset(word for word in self.stems if _is_same_word(word, term))

    def like(self, term: str) -> frozenset[str]:
        """The words that are the term, or else its synonyms."""
        synonyms = frozenset[str]().union(*(group for group in _SYNONYMS if term in group))
        return self.same_as(term) or synonyms.intersection(self.stems)
