"""Scorers that hold a measurement to a bound."""

from bjc_suites.javascript import SPACES
from bjc_suites.parts import Invalid, NotNegative, NotScored, Positive, Reply, Score, Scorer


def _missed(actual: float, bound: float, reason: str) -> Score:
    """The score falls in a line, from 1 at the bound to 0 at a miss as large as the bound."""
    return Score(max(0.0, 1 - abs(actual - bound) / bound) if bound else 0.0, False, reason)


def _within(actual: float | None, budget: float, what: str, unit: str) -> Score:
    if actual is None:
        raise NotScored(f"the {what} is not known, so it cannot meet a budget")
    reason = f"{actual:g} {unit}, for a budget of {budget:g} {unit}"
    return Score(1.0, True, reason) if actual <= budget else _missed(actual, budget, reason)


class Latency(Scorer):
    budget_ms: Positive

    def score(self, reply: Reply) -> Score:
        return _within(reply.latency_ms, self.budget_ms, "latency", "ms")


class Cost(Scorer):
    budget_usd: Positive

    def score(self, reply: Reply) -> Score:
        return _within(reply.cost_usd, self.budget_usd, "cost", "USD")


class WordCount(Scorer):
    min_words: NotNegative | None = None
    max_words: NotNegative | None = None
    min_chars: NotNegative | None = None
    max_chars: NotNegative | None = None

    def __post_init__(self) -> None:
        bounds = {"Words": (self.min_words, self.max_words), "Chars": (self.min_chars, self.max_chars)}
        if all(pair == (None, None) for pair in bounds.values()):
            raise Invalid("`word-count` needs `minWords`, `maxWords`, `minChars` or `maxChars`")
        for unit, (least, most) in bounds.items():
            if least is not None and most is not None and least > most:
                raise Invalid(f"`min{unit}` is more than `max{unit}`", f"min{unit}")

    def score(self, reply: Reply) -> Score:
        words, characters = sum(map(bool, SPACES.split(reply.output))), len(reply.output)
        for count, unit, least, most in (
            (words, "words", self.min_words, self.max_words),
            (characters, "characters", self.min_chars, self.max_chars),
        ):
            if least is not None and count < least:
                return _missed(count, least, f"{count} {unit}, and the least is {least:g}")
            if most is not None and count > most:
                return _missed(count, most, f"{count} {unit}, and the most is {most:g}")
        return Score(1.0, True, f"{words} words, {characters} characters")
