"""The review as questions in a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress

from bjc_base.errors import BjcError
from bjc_base.text import counted, one_line, printable
from bjc_compiler.review.cards import card_of, state_of, summary_of
from bjc_compiler.review.items import ReviewAnswer
from bjc_compiler.review.reference import FORMS, PATTERNS
from bjc_compiler.review.session import Review
from bjc_runtime.judging.evidence import VERDICT_NAMES
from bjc_runtime.views import View

_OUTCOMES = {"keep": "kept", "edit": "edited", "question": "now a question", "drop": "dropped"}
_KINDS = {
    "fact": "a fact",
    "context": "not a rule",
    "unlogged": "not visible in a log",
    "dropped": "dropped",
    "uncovered": "not covered",
}
_LAST_CHOICES = "[y]es, [n]o, [b]ack, [s]entences with no check, or a number to change"
_LABEL_WIDTH = 12
_MOST_LISTED = 3


def review_in_terminal(review: Review) -> bool:
    """Whether the reviewer confirmed."""
    asked = [at for at, item in enumerate(review.items) if item.asked]
    if review.resumed:
        _say(f"Going on from {counted(review.resumed, 'earlier answer')}.")
    place = next((place for place, at in enumerate(asked) if not review.items[at].answer), len(asked))
    while True:
        if place < len(asked):
            went_on = _ask_about(review, asked[place], f"{place + 1} of {len(asked)}")
            place = place + 1 if went_on else max(place - 1, 0)
            continue
        decision = _ask_to_write(review)
        if decision is not None:
            return decision
        place = max(place - 1, 0)


def _ask_to_write(review: Review) -> bool | None:
    """None if the reviewer wants to go back."""
    while True:
        _say(*_summary_lines(summary_of(review)))
        reply = input(f"\nWrite {printable(str(review.plan.path))}? {_LAST_CHOICES}: ").strip().lower()
        if reply in ("n", "no"):
            return False
        if reply in ("y", "yes") and _can_write(review):
            return True
        if reply in ("b", "back"):
            return None
        if reply in ("s", "sentences"):
            _ask_about_sentences(review)
        elif reply.isdecimal() and 1 <= int(reply) <= len(review.items):
            _ask_about(review, int(reply) - 1, f"number {reply}")


def _can_write(review: Review) -> bool:
    try:
        review.confirm()
    except BjcError as error:
        _say(str(error))
        return False
    return True


def _ask_about_sentences(review: Review) -> None:
    while True:
        _say("\n── Sentences with no check")
        for line in state_of(review)["sentences"]:
            kind = {"keep": "now a rule", "drop": "not a rule"}.get(line["choice"]) or _KINDS[line["kind"]]
            _say(_labelled(f"{line['at'] + 1:>3}.", f'({kind}) "{line["sentence"]}" {line["reason"]}'))
        reply = input("\nA number to make that one a rule, or to take that back; nothing to go on: ").strip()
        if not (reply.isdecimal() and 1 <= int(reply) <= len(review.sentences)):
            return
        at = int(reply) - 1
        review.overrule(at, None if at in review.overrulings else ReviewAnswer("keep"))


def _ask_about(review: Review, at: int, progress: str) -> bool:
    """Whether it was answered. Otherwise the reviewer wants to go back."""
    item = review.items[at]
    card, answer = card_of(review, at), ReviewAnswer("keep")
    while True:
        _say(f"\n── {progress} · {card['rule']} · {card['role']}", *_card_lines(card))
        match choice := _choose("keep", "edit", "question", "drop", "back", "undo", "all runs"):
            case "back":
                return False
            case "all runs":
                _say(*_run_lines(card, None))
                input("\nPress Enter to go on. ")
            case "undo":
                review.answer(item, None)
                card, answer = card_of(review, at), ReviewAnswer("keep")
            case "edit" | "question":
                card, answer = _revise(review, card, choice) or (card, answer)
            case _:
                if choice == "keep" and item.retired:
                    answer = ReviewAnswer(answer.choice, answer.text, _chosen_sentence(card["successors"]))
                try:
                    review.answer(item, answer if choice == "keep" else ReviewAnswer("drop"))
                    return True
                except BjcError as error:
                    _say(str(error))


def _chosen_sentence(sentences: list[str]) -> str:
    numbered = {str(number): text for number, text in enumerate(sentences, 1)}
    _say(*(_labelled(f"{number:>3}.", text) for number, text in numbered.items()))
    return numbered.get(input("The number of the sentence that this check is for: ").strip(), "")


def _revise(review: Review, card: View, choice: str) -> tuple[View, ReviewAnswer] | None:
    """Asks for text until it is valid, and gives the card that it makes. No text cancels."""
    label, text = ("New text", card["code"]) if choice == "edit" else ("Question", card["question"])
    while typed := _edited(label, text).strip():
        if typed == "?":
            _say(*(f"  {example}\n      {meaning}" for example, meaning in (FORMS | PATTERNS).items()))
            continue
        text = typed
        answer = ReviewAnswer("edit" if choice == "edit" else "question", text)
        try:
            return card_of(review, card["at"], answer), answer
        except BjcError as error:
            _say(str(error))
    return None


def _choose(*choices: str) -> str:
    prompt = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices)
    while True:
        reply = input(f"\n{prompt}? ").strip().lower()
        if chosen := next((choice for choice in choices if reply in (choice, choice[0])), None):
            return chosen


def _edited(label: str, text: str) -> str:
    """A line of input. Where Python has readline, the up arrow brings back `text`."""
    with suppress(ImportError):
        import readline

        readline.add_history(printable(text))
    _say(f"To start from this, press the up arrow; for help, enter ?; to cancel, nothing:\n  {text}")
    return input(f"{label}: ")


def _card_lines(card: View) -> Iterator[str]:
    if card["subheading"]:
        yield _labelled("Under", card["subheading"])
    if card["rewording"] and not card["retired"]:
        yield _labelled("Was", '"' + "".join(text for text, _ in card["rewording"]["old"]) + '"')
    yield _labelled("Spec", f'"{card["sentence"]}"')
    if card["asks"]:
        yield _labelled("Asks", card["asks"])
    else:
        yield _labelled("Means", card["plain"])
        yield _labelled("Code", card["code"])
    yield from (_labelled("Uses", definition["plain"]) for definition in card["definitions"])
    yield _labelled("Diagram", " ".join(map(_arrow_to, card["diagram"])).removeprefix("-> "))
    if card["choice"]:
        yield _labelled("So far", _OUTCOMES[card["choice"]])
    yield from _warning_lines(card)
    yield from _evidence_lines(card)


def _arrow_to(box: View) -> str:
    arrow = f"-{box['link']}->" if box["link"] else "->"
    return f"{arrow} [{box['caption']}: {box['label']}]" if box["caption"] else f"{arrow} [{box['label']}]"


def _warning_lines(item: View) -> Iterator[str]:
    return (_labelled("Warning", f"{title}: {text}") for title, text in item["warnings"])


def _run_lines(card: View, most: int | None) -> Iterator[str]:
    for run in card["failures"][:most]:
        yield _labelled("", f"{VERDICT_NAMES[run['verdict']]} {run['id']}: {run['reasoning']}")
    if card["compared"] or card["contradictions"]:
        yield _labelled("Labels", f"the rule disagrees with {len(card['contradictions']):,} of {card['labels']:,}")
    if card["compared"] < card["labels"]:
        yield _labelled("Labels", f"{card['labels'] - card['compared']:,} cannot be compared without a model")
    for run in card["contradictions"][:most]:
        label, verdict = VERDICT_NAMES[run["label"]], VERDICT_NAMES[run["verdict"]]
        yield _labelled("", f"{run['id']}: labelled {label}, judged {verdict}")


def _evidence_lines(card: View) -> Iterator[str]:
    if card["samples"]:
        totals = card["totals"]
        counts = [f"{totals[verdict]:,} {word}" for verdict, word in VERDICT_NAMES.items() if totals[verdict]]
        if card["needModel"]:
            counts.append(f"{card['needModel']:,} left to a model")
        yield _labelled("Samples", ", ".join(counts))
    yield from _run_lines(card, _MOST_LISTED)
    for match in card["matches"]:
        yield _labelled("Matches", f"{match['pattern']}: in {match['runs']:,} of {card['samples']:,}")
        yield from map(_event_line, match["events"])
    for label, example in (("Passes", card["passing"]), ("Fails", card["failing"])):
        if example:
            yield from _example_lines(label, example)


def _example_lines(label: str, example: View) -> Iterator[str]:
    yield _labelled(label, example["reasoning"] or "for example")
    yield from map(_event_line, example["events"])
    if left_out := example["length"] - len(example["events"]):
        yield _labelled("", f"  and {counted(left_out, 'more event')}")
    yield from (_labelled("", f"  if a model says {answer}") for answer in example["answers"])


def _summary_lines(state: View) -> Iterator[str]:
    asked = [item for item in state["items"] if item["asked"] or item["choice"]]
    kept = [item for item in state["items"] if not (item["asked"] or item["choice"])]
    for title, items in (("Kept from before", kept), ("Your answers", asked)):
        if items:
            yield f"\n── {title}"
        for item in items:
            outcome = f" ({_OUTCOMES[item['choice']]})" if item["choice"] else ""
            text = item["asks"] or item["code"]
            yield _labelled(f"{item['at'] + 1:>3}.", f"{item['rule']}{outcome}: {item['role']} {text}")
            if item["choice"] != "drop":
                yield from _warning_lines(item)
    yield from _rule_lines(state)


def _rule_lines(state: View) -> Iterator[str]:
    yield from (_labelled("New rule", line["sentence"]) for line in state["sentences"] if line["choice"] == "keep")
    yield from (_labelled("Dropped", f"{name}: it has no check left") for name in state["dropped"])
    yield from (_labelled("Removed", f"{name}: the spec no longer has it") for name in state["removed"])


def _event_line(event: View) -> str:
    parts = ", ".join(f"{name}={text}" if name else text for name, text, _ in event["parts"])
    words = f"{event['actor']} {event['action']} {parts}"
    return " " * (_LABEL_WIDTH + 2) + one_line(words, _width() - _LABEL_WIDTH - 2)


def _labelled(label: str, text: str) -> str:
    first, rest = f"  {label}".ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
    return textwrap.fill(text, _width(), initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def _width() -> int:
    return min(max(shutil.get_terminal_size().columns, 40), 120)


def _say(*lines: str) -> None:
    print(printable("\n".join(lines)), file=sys.stderr)
