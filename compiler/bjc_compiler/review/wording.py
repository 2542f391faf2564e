"""What a spec edit did to the words of a check."""

import re
from difflib import SequenceMatcher

from bjc_compiler.drafting.plan import JudgePlan
from bjc_compiler.review.items import Item, code_of
from bjc_compiler.spec import Sentence, fold
from bjc_grammar import ir
from bjc_runtime.views import View

Pieces = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs from the other text."""


def sentences_of(plan: JudgePlan, item: Item) -> list[Sentence]:
    """Those that a check quotes, or for a trigger those of its rule's first check."""
    return plan.spec.quoted(item.rule.name, item.quote or item.rule.checks[0].quote)


def successors(plan: JudgePlan, item: Item) -> list[str]:
    """The sentences that a retired check could go on quoting, the most like its old one first."""
    sentences = item.change.section.sentences if item.change.section else ()
    old = fold(item.quote).split()
    texts = [sentence.text for sentence in sentences or plan.spec.sentences]
    return sorted(texts, key=lambda text: -SequenceMatcher(None, old, fold(text).split()).ratio())


def rewording(plan: JudgePlan, item: Item, now: str) -> View | None:
    """The old and the new words, if they differ, and the checks that were drafted from the old ones."""
    if not isinstance(item.part, ir.Check):
        return None
    before = item.quote if item.retired else item.part.reworded or _earlier_wording(plan, item.quote)
    if not before:
        return None
    replaced = [code_of(check) for check in item.change.replaced if fold(check.quote) in fold(before)]
    old, new = _compared(before, before if item.retired else now)
    return {"old": old, "new": new, "replaced": [code for code in replaced if code != code_of(item.part)]}


def _earlier_wording(plan: JudgePlan, quote: str) -> str:
    """What the spec said in place of this quote, if it has been reworded since the last compile."""
    sentences = plan.spec.quoted("", quote)
    return " ".join(dict.fromkeys(plan.earlier[each] for each in sentences if each in plan.earlier))


def _compared(old: str, new: str) -> tuple[Pieces, Pieces]:
    old_words, new_words = (re.findall(r"\w+|\W", text) for text in (old, new))
    old_pieces, new_pieces = [], []
    for step, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, old_words, new_words, False
    ).get_opcodes():
        old_pieces.append(("".join(old_words[old_start:old_end]), step != "equal"))
        new_pieces.append(("".join(new_words[new_start:new_end]), step != "equal"))
    return old_pieces, new_pieces
