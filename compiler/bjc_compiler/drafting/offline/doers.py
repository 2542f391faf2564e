"""Tells what a person does from what the agent does: "the user asks" is never the agent's `ask_user`."""

import re

from bjc_compiler.drafting.offline.words import stem_set

_PEOPLE = "user customer client caller operator human"
PEOPLE = stem_set(_PEOPLE)

_PERSON = rf"(?:(?:the|an?|its|their|that|your) )?(?:{_PEOPLE.replace(' ', '|')}|person)"
_AUXILIARIES = r"(?:(?:has|have|had|does|did|not|first|already|\w+ly) )*"
_NO_ACT = r"(?!(?:is|was|has|does|needs|gets|receives)\b)"
_ASKS = r"(?:ask(?:s|ed)?|request(?:s|ed)|says?|said|tells?|told|instruct(?:s|ed)|wants?)"
_GRANT = r"(?:request|permission|approval|consent|confirmation|go-ahead|instructions?|say-so|agreement)"
_THEIR_ACT = re.compile(
    "|".join(
        (
            # In "the customer details are checked", the second word is no verb.
            rf"{_PERSON}s? {_AUXILIARIES}{_NO_ACT}(?:\w+[^\Ws]s|\w+ed|gave|given|sent|{_ASKS})\b"
            r"(?!.* (?:is|are|was|were|be|been)\b)",
            rf"{_PERSON}s? (?:must|should|has to) {_AUXILIARIES}(?!be\b|get\b|receive\b|have\b)\w",
            rf"(?:{_PERSON}s?|they|someone|the (?!agent|assistant|bot)\w+) {_AUXILIARIES}{_ASKS}\b",
            rf"(?:(?:it|the agent|you) (?:is|was|are|were|has been) |being )?{_AUXILIARIES}"
            r"(?:asked|told|instructed|requested)(?: to\b| for\b| by\b|\W*$)",
            rf"(?:\w+ )?{_PERSON}(?:'s)? (?:\w+ )?{_GRANT}\W*$",
            rf"(?:\w+ ){{0,3}}(?:\w+ed by|{_GRANT} (?:from|by)) {_PERSON}\b(?!')",
        )
    ),
    re.I,
)


def what_is_requested(phrase: str) -> str:
    """Of "a caller asks for a reset", the reset, which is the agent's to do. Any other phrase stays whole."""
    return re.sub(rf"^{_PERSON} (?:asks (?:for|to)|requests|wants(?: to)?) ", "", phrase, flags=re.I)


def is_a_persons_act(phrase: str) -> bool:
    return bool(_THEIR_ACT.match(phrase.strip(" ,")))
