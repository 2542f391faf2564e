"""Reduces prose and identifiers to comparable words."""

import re
from functools import cache
from itertools import pairwise, takewhile

import snowballstemmer  # type: ignore[import-untyped]

SAME, CLOSE, LOOSE = 1.0, 0.75, 0.4
"""How alike two words are. A loose likeness needs labels to back it."""

_STEMMER = snowballstemmer.stemmer("english")
_FILLERS = frozenset(
    """a an the any each every all some its their his her our your this that these those it they them he she you we one
    s t is are was were be been being has have had having do does did will would shall should must may can could to of
    in on at by for from with into onto via as and or nor but either both also still then first always only ever there
    here which who whose what so such own same up out off back per again further more another other yet already just
    itself themselves agent agents assistant bot about against across through within over
    than anything under""".split()  # noqa: SIM905
)
_IRREGULAR = dict(
    pair.split(":")
    for pair in """paid:pay sent:send ran:run made:make wrote:write written:write took:take taken:take gave:give
    given:give got:get built:build held:hold told:tell sold:sell bought:buy spent:spend left:leave kept:keep shown:show
    froze:freeze frozen:freeze began:begin begun:begin withdrew:withdraw withdrawn:withdraw overridden:override
    found:find people:person db:database config:configuration repo:repository prod:production env:environment
    msg:message doc:document docs:document info:information appt:appointment txn:transaction auth:authenticate
    qty:quantity amt:amount med:medication meds:medication rx:prescription deps:dependency addr:address
    cancelled:cancel cancelling:cancel cancellation:cancel cancellations:cancel sms:text""".split()  # noqa: SIM905
)
_ENDINGS = re.compile(r"|[aeiy]|[ae]n[ct]|ment|ic|ur|at|al|ion|er|or|ful|iv|l|t")


@cache
def stem(word: str) -> str:
    return str(_STEMMER.stemWord(_IRREGULAR.get(word, word)))


def tokens(text: str) -> list[str]:
    """The words of prose or of a name in any case style, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)", " ", text).lower())


def escaped(text: str) -> str:
    """For a regular expression that people will read."""
    return re.escape(text).replace("\\-", "-")


def is_filler(token: str) -> bool:
    return token in _FILLERS


@cache
def stems(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(stem(token) for token in tokens(text) if token not in _FILLERS))


def stem_set(text: str) -> frozenset[str]:
    return frozenset(stems(text))


NEUTRAL = stem_set(
    "run perform execute issue make create process submit send place request start apply call tool post git"
)
"""A name may have one of these where the spec has only the noun: "a refund" is `issue_refund`."""
LIGHT = NEUTRAL | stem_set(
    """complete attempt action use take obtain receive get number time new next previous prior earlier last latest
    recent relevant current single try carry conduct occur happen come go sure ensure step event proceed need require
    allow permit issuance invoke given particular individual separate fresh distinct different unique result total
    combined immediately promptly subsequent afterwards later beforehand wait remain rest field value argument
    parameter equal set include contain lead become show return exist least id appear arrive raise limit end finish
    output outcome point keep"""
)
"""Words that a check may leave unexplained."""
SUCCESS = stem_set(
    """pass succeed success successful successfully ok green clean clear approved granted valid healthy confirmed
    verified accepted eligible complete"""
)
FAILURE = stem_set("fail failure error unsuccessful denied rejected declined red unhealthy invalid")

_VERB_KINDS = (
    "get fetch lookup look retrieve read view query pull load consult access",
    "update modify change edit alter amend adjust patch",
    "delete remove drop purge erase destroy wipe",
    "log record note document",
    "verify confirm check validate authenticate",
    "create add",
    "send email message notify",
    "search find",
)
_CLOSE_KINDS = (
    *_VERB_KINDS,
    "approve authorize signoff",
    "cancel abort",
    "customer user client caller",
    "escalate handoff handover",
    "buy purchase",
    "amount price cost dollar usd",
)
_LOOSE_KINDS = (
    "get lookup look read view retrieve check inspect review open list search find show reveal examine screen scan",
    "update modify change set write configure save override",
    "create open file raise book schedule draft generate register submit",
    "send notify tell inform alert contact page post reply respond announce share",
    "log write file report enter",
    "approve consent permission grant clearance confirm sign",
    "cancel stop halt terminate revoke disable void",
    "close resolve finish end finalize",
    "escalate transfer route hand refer",
    "pay charge transfer wire disburse payout spend",
    "deploy release rollout roll promote ship publish push",
    "rollback revert undo restore",
    "backup snapshot",
    "order prescribe purchase",
    "administer dispense dose",
)
_VERBS = stem_set(" ".join(_VERB_KINDS) + " open list write") - set(stems("email note document"))


def _pairs(kinds: tuple[str, ...]) -> set[tuple[str, str]]:
    return {(one, other) for kind in kinds for one in stems(kind) for other in stems(kind)}


_CLOSE_PAIRS, _LOOSE_PAIRS = _pairs(_CLOSE_KINDS), _pairs(_LOOSE_KINDS)


def is_reading(verb: str) -> bool:
    return verb in stem_set(_VERB_KINDS[0])


def weight(word: str) -> float:
    """How much it says about which event is meant."""
    return 0.3 if word in LIGHT else 0.55 if word in _VERBS else 1.0


@cache
def heavy(text: str) -> frozenset[str]:
    """The words that a check must account for. In "the customer's identity", the owner is not one."""
    return stem_set(re.sub(r"\w+'s\b", "", text)) - LIGHT


@cache
def likeness(one: str, other: str) -> float:
    if one == other:
        return SAME
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
    rests = (one[shared:], other[shared:])
    if shared >= 3 and min(map(len, rests)) == 0 and (shared > 3 or "ment" in rests) and _ENDINGS.fullmatch(max(rests)):
        return 0.9
    if (one, other) in _CLOSE_PAIRS or (shared >= 5 and max(map(len, rests)) <= 2):
        return CLOSE
    return LOOSE if (one, other) in _LOOSE_PAIRS or (shared >= 4 and "" in rests) else 0.0


class Words:
    """A stretch of prose, ready to be compared with names."""

    def __init__(self, text: str) -> None:
        self.stems = stems(text)
        found = tokens(text)
        self._met = {
            stem(start + second): {word: SAME for word in (stem(first), stem(second)) if word in self.stems}
            for first, second in pairwise(found)
            for start in (first, stem(first))
        }

    def meeting(self, term: str) -> dict[str, float]:
        """The words that are most like a name's word. "Rolls back" meets `rollback`."""
        if term not in self._met:
            alike = {word: strength for word in self.stems if (strength := likeness(word, term))}
            least = min(max(alike.values(), default=0), CLOSE)
            self._met[term] = {word: strength for word, strength in alike.items() if strength >= least}
        return self._met[term]
