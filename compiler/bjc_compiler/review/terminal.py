"""The review as questions in a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress

from bjc_base.errors import BjcError
from bjc_base.text import counted, one_line, printable
from bjc_compiler.review.driver import Review
from bjc_compiler.review.items import Answer
from bjc_runtime.views import View

_WORDS = {"true": "pass", "false": "fail", "na": "n/a", "error": "error"}
_OUTCOMES = {"keep": "kept", "edit": "edited", "question": "now a question", "drop": "dropped"}
_LABEL_WIDTH = 12


def review_in_terminal(review: Review) -> bool:
    """Whether the reviewer confirmed."""
    asked = [at for at, item in enumerate(review.items) if item.asked]
    if review.resumed:
        _say(f"Going on from {counted(review.resumed, 'earlier answer')}.")
    place = next((place for place, at in enumerate(asked) if at not in review.answers), len(asked))
    while True:
        if place < len(asked):
            went_on = _ask_about(review, asked[place], f"{place + 1} of {len(asked)}")
            place = place + 1 if went_on else max(place - 1, 0)
            continue
        _say(*_summary_lines(review.state()))
        reply = input(f"\nWrite {printable(str(review.plan.path))}? [y]es, [n]o, [b]ack, or a number to change: ")
        reply = reply.strip().lower()
        if reply.isdecimal() and 1 <= int(reply) <= len(review.items):
            _ask_about(review, int(reply) - 1, f"number {reply}")
        elif reply in ("b", "back"):
            place = max(place - 1, 0)
        elif reply in ("n", "no"):
            return False
        elif reply in ("y", "yes"):
            try:
                review.judge()
                return True
            except BjcError as error:
                _say(str(error))


def _ask_about(review: Review, at: int, progress: str) -> bool:
    """Whether it was answered. Otherwise the reviewer wants to go back."""
    card, answer = review.card(at), Answer("keep")
    while True:
        _say(f"\n── {progress} · {card['rule']} · {card['role']}", *_card_lines(card))
        choice = _choose("keep", "edit", "question", "drop", "back")
        if choice == "back":
            return False
        if choice in ("edit", "question"):
            card, answer = _revise(review, card, choice) or (card, answer)
            continue
        try:
            review.answer(at, answer if choice == "keep" else Answer("drop"))
            return True
        except BjcError as error:
            _say(str(error))


def _revise(review: Review, card: View, choice: str) -> tuple[View, Answer] | None:
    """Asks for text until it is valid, and gives the card that it makes. No text cancels."""
    label, text = ("New text", card["code"]) if choice == "edit" else ("Question", card["question"])
    while text := _edited(label, text).strip():
        answer = Answer("edit" if choice == "edit" else "question", text)
        try:
            return review.card(card["at"], answer), answer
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
    _say(f"To start from this, press the up arrow; to cancel, enter nothing:\n  {text}")
    return input(f"{label}: ")


def _card_lines(card: View) -> Iterator[str]:
    yield _labelled("Spec", f'"{card["sentence"]}"')
    yield _labelled("Means", card["plain"])
    yield _labelled("Code", card["code"])
    arrows = [
        f"{box['link'] and '-' + box['link']}-> [{box['caption']}{box['caption'] and ': '}{box['label']}]"
        for box in card["diagram"]
    ]
    yield _labelled("Diagram", " ".join(arrows).removeprefix("-> "))
    if card["choice"]:
        yield _labelled("So far", _OUTCOMES[card["choice"]])
    for warning in filter(None, (card["flag"], *card["names"])):
        yield _labelled("Warning", warning)
    yield from _evidence_lines(card)


def _evidence_lines(card: View) -> Iterator[str]:
    if card["samples"]:
        counts = [f"{card['totals'][verdict]:,} {word}" for verdict, word in _WORDS.items() if card["totals"][verdict]]
        counts += [f"{card['needModel']:,} left to a model"] * bool(card["needModel"])
        yield _labelled("Samples", ", ".join(counts))
    for failure in card["failures"]:
        yield _labelled("", f"{_WORDS[failure['verdict']]} {failure['id']}: {failure['reasoning']}")
    if card["labels"]:
        yield _labelled("Labels", f"the rule disagrees with {card['disagreements']:,} of {card['labels']:,}")
    for match in card["matches"]:
        yield _labelled("Matches", f"{match['pattern']}: in {match['runs']:,} of {card['samples']:,}")
        yield from map(_event_line, match["events"])
    for label, example in (("Passes", card["passing"]), ("Fails", card["failing"])):
        if example:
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
            yield _labelled(f"{item['at'] + 1:>3}.", f"{item['rule']}{outcome}: {item['role']} {item['code']}")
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
