"""How the time of each form of check grows at ten times the events, the variable values and the rules."""

from collections.abc import Iterator
from random import Random

from benchmarks.inputs import judge_text
from benchmarks.measure import print_table, quickest
from bjc_compiler.build import build_judge
from bjc_grammar.parse import parse_judge
from bjc_runtime.events import Event

FORMS = (
    "each b(k = $k) preceded by a(k = $k)",
    "each b(k = $k) preceded by a(k = $k) since c",
    "each b(k = $k) preceded by a(k = $k) within 50 steps",
    "each b(k = $k) preceded by a(k = $k) within 1 minutes",
    "each a(k = $k) followed by b(k = $k)",
    "each a(k = $k) followed by b before c(k = $k)",
    "each a(k = $k) followed by b(k = $k) before c",
    "each a(k = $k) followed by b(k = $k) within 50 steps",
    "each a(k = $k) followed by b(k = $k) within 1 minutes",
    "each a has (n < 90)",
    "require a(k = $k) before b(k = $k)",
    "require b(k = $k) after a(k = $k) before c",
    "never b(k = $k) after a(k = $k)",
    "never b(k = $k) after a before c",
    "count a(k = $k) <= 2",
    "count b distinct n >= 3 after a(k = $k)",
    "count a distinct k in 2..5 after b before c",
    "sum n of a(k = $k) <= 150",
    "sum n of a(k = $k) <= 150 after b before c",
    'each b preceded by a(ask "Is it agreed?") since c',
    'ask "Is it polite?"',
    "each b has (if $last[k] exists then n >= $last[k].n)",
    "count a(k = $k) <= 1 per step",
)
MEMORY = "remember $last[k] = @value from a"
EVENTS, VALUES, RULES = 5_000, 500, 3


def _seconds(form: str, *, events: int = EVENTS, values: int = VALUES, rules: int = RULES) -> float:
    """Every rule is touched by the same events, which is the worst case."""
    judge = build_judge(parse_judge(judge_text([form] * rules) + MEMORY * ("$last" in form), "benchmark.bj"))
    random = Random(1)
    run = [
        Event(f"e{at}", "agent", action, "", {"k": str(random.randrange(values)), "n": random.randrange(100)}, time=at)
        for at, action in enumerate(random.choices("abcd", (8, 8, 1, 3), k=events))
    ]
    return quickest(lambda: judge.judge_events("run", run, True, lambda question: "yes"))


def _rows() -> Iterator[list[object]]:
    for form in FORMS:
        base = _seconds(form)
        grown = (
            _seconds(form, events=EVENTS * 10),
            _seconds(form, events=EVENTS * 10, values=VALUES * 10),
            _seconds(form, rules=RULES * 10),
        )
        yield [f"`{form}`", f"{base / EVENTS / RULES * 1e6:.2f} µs", *(f"{time / base:.1f}x" for time in grown)]


def main() -> None:
    print(f"From {EVENTS:,} events, {VALUES} values and {RULES} rules. Linear growth is 10x; quadratic is 100x.\n")
    print_table(["Check", "An event and rule", "10x events", "10x events and values", "10x rules"], _rows())
