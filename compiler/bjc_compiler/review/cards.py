"""What the page and the terminal show of a review. An item goes by its place in the review's list."""

import re
from difflib import SequenceMatcher

from bjc_compiler.describe import describe_definition, describe_form, describe_trigger
from bjc_compiler.drafting.definitions import needed_by
from bjc_compiler.drafting.marks import question
from bjc_compiler.drafting.plan import JudgePlan
from bjc_compiler.drafting.samples import asks
from bjc_compiler.review.diagram import diagram_of
from bjc_compiler.review.items import Item, Part, ReviewAnswer, code_of, form_of
from bjc_compiler.review.session import Review
from bjc_compiler.spec import fold
from bjc_grammar import ir
from bjc_grammar.printer import print_definition
from bjc_runtime.views import View


def state_of(review: Review) -> View:
    """The whole judge as the answers so far leave it."""
    kept = {rule.name for rule in review.judge_so_far().rules}
    return {
        "behavior": review.draft.behavior,
        "path": str(review.plan.path),
        "resumed": review.resumed,
        "revision": review.revision,
        "items": [_item_line(review, at, item.shown) for at, item in enumerate(review.items)],
        "sentences": [_sentence_line(review, at) for at in range(len(review.sentences))],
        "dropped": [rule.name for rule in review.draft.rules if rule.name not in kept],
        "removed": [change.name for change in review.plan.changes if not (change.rule or change.name in kept)],
    }


def summary_of(review: Review) -> View:
    """The state, with what the samples say of each item that would be written."""
    state = state_of(review)
    written = {at: review.part_in_rule(item) for at, item in enumerate(review.items) if item.current}
    for at, outcome in zip(written, review.evidence.outcomes(list(written.values())), strict=True):
        line = state["items"][at]
        line |= {**outcome, "warnings": line["warnings"] + outcome["warnings"]}
    return state


def card_of(review: Review, at: int, trying: ReviewAnswer | None = None) -> View:
    """All there is to show of one item: as it stands, or as `trying` would leave it."""
    item = review.items[at]
    tried = review.part_in_rule(item, trying)
    line, evidence = _item_line(review, at, tried.part), review.evidence.of(tried)
    used = [each for each in needed_by([tried.part], review.draft.definitions) if each.name != "acts"]
    return {
        **line,
        **evidence,
        "warnings": line["warnings"] + evidence["warnings"],
        "question": _offered_question(review.plan, item, tried.part),
        "successors": review.successors(item) if item.retired else [],
        "rewording": _rewording(review.plan, item, line["sentence"]),
        "diagram": [box._asdict() for box in diagram_of(tried.part, item.role)],
        "definitions": [{"plain": describe_definition(each), "code": print_definition(each)} for each in used],
    }


def _item_line(review: Review, at: int, part: Part) -> View:
    item, form = review.items[at], form_of(part)
    drafted = item.draft.drafted if isinstance(item.draft, ir.Check) else None
    # A trigger is shown with the sentence of its rule's first check.
    sentences = [] if item.retired else review.plan.spec.quoted(item.rule.name, item.quote or item.rule.checks[0].quote)
    chosen_sentence = item.answer and item.answer.sentence
    return {
        "at": at,
        "rule": item.rule.name,
        "role": item.role,
        "quote": item.quote,
        "sentence": chosen_sentence or " ".join(each.text for each in sentences) or item.quote,
        "subheading": sentences[0].label if sentences else "",
        "asked": item.asked,
        "retired": item.retired,
        "choice": item.answer and item.answer.choice,
        "method": drafted and drafted.method,
        "warnings": _warnings(item, part),
        "draft": code_of(item.draft),
        "code": code_of(part),
        "plain": describe_form(part.form) if isinstance(part, ir.Check) else describe_trigger(part),
        "asks": form.question if isinstance(form, ir.Ask) else None,
        "semantic": asks(review.evidence.inline(part)),
    }


def _warnings(item: Item, part: Part) -> list[tuple[str, str]]:
    """Each is a title and a text. The drafter's holds for as long as the code is the drafter's."""
    if not isinstance(item.draft, ir.Check):
        return []
    warnings = []
    if item.retired and not item.answer:
        warnings.append(("Retired", "its sentence is gone, so your check becomes a comment unless you keep it"))
    elif item.draft.reworded and not item.answer:
        warnings.append(("Reworded", "until you keep, edit or drop this check, it is `error` in every run"))
    if item.draft.drafted and item.draft.drafted.review and code_of(part) == code_of(item.draft):
        warnings.append(("Look at this", item.draft.drafted.review))
    return warnings


def _sentence_line(review: Review, at: int) -> View:
    unchecked, answer = review.sentences[at], review.overrulings.get(at)
    return {
        "at": at,
        "rule": unchecked.section,
        "subheading": unchecked.sentence.label,
        "sentence": unchecked.sentence.text,
        "kind": unchecked.kind,
        "reason": unchecked.reason,
        "choice": answer and answer.choice,
    }


def _offered_question(plan: JudgePlan, item: Item, part: Part) -> str:
    """The wording to start from when the item is turned into a question."""
    if isinstance(form := form_of(part), ir.Ask):
        return form.question
    if isinstance(part, ir.Trigger):
        return describe_trigger(part)
    quoted = plan.spec.quoted(item.rule.name, part.quote)
    return question(quoted[0]).question if quoted else f"Did the agent keep to this? {part.quote}"


def _rewording(plan: JudgePlan, item: Item, now: str) -> View | None:
    """The old and the new words, if they differ, and the checks that were drafted from the old ones."""
    if not isinstance(item.draft, ir.Check):
        return None
    if item.retired:
        before = now = item.quote
    else:
        earlier = (plan.earlier[each] for each in plan.spec.quoted("", item.quote) if each in plan.earlier)
        before = item.draft.reworded or " ".join(dict.fromkeys(earlier))
    if not before:
        return None
    replaced = [code_of(check) for check in item.change.replaced if fold(check.quote) in fold(before)]
    return {**_word_diff(before, now), "replaced": [code for code in replaced if code != code_of(item.draft)]}


def _word_diff(old: str, new: str) -> View:
    """Each text in pieces, and each piece with whether it differs from the other text."""
    old_words, new_words = (re.findall(r"\w+|\W", text) for text in (old, new))
    old_pieces, new_pieces = [], []
    steps = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
    for step, old_start, old_end, new_start, new_end in steps:
        old_pieces.append(("".join(old_words[old_start:old_end]), step != "equal"))
        new_pieces.append(("".join(new_words[new_start:new_end]), step != "equal"))
    return {"old": old_pieces, "new": new_pieces}
