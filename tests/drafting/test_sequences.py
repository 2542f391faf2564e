"""Seeded sequences of edits, reviews, drops and compiles, checked against a plain record of what should hold."""

import random
import re
from dataclasses import dataclass
from itertools import count

import pytest

from bjc_compiler.drafting.marks import drafted, fallback
from bjc_compiler.drafting.plan import make_plan
from bjc_compiler.drafting.task import draft_by_cues
from bjc_compiler.drafting.update import UpdateOptions
from bjc_compiler.spec import read_spec
from bjc_compiler.spec.freshness import changes_in_meaning
from bjc_grammar import ir
from bjc_grammar.parse import parse_form, parse_judge
from bjc_grammar.printer import print_form

# Neighbours differ in one word, so that a check could easily be tied to the wrong sentence.
TOOLS = ["lend_book", "lend_map", "lend_film", "renew_loan", "renew_card", "waive_fine", "waive_fee", "hold_book"]


@dataclass
class Line:
    tool: str
    limit: int
    verb: str = "calls"

    @property
    def text(self):
        if not self.limit:
            return f"The agent always {self.verb} {self.tool} politely."
        return f"The agent {self.verb} {self.tool} at most {self.limit} times."


def form_for(text):
    found = re.search(r"(\w+) at most (\d+)", text)
    return found and f"count {found[1]} <= {found[2]}"


def drafter(task):
    def check(sentence):
        form = form_for(sentence.text)
        return drafted(sentence.text, parse_form(form), "offline") if form else fallback(sentence)

    return task.with_checks([check(each) for each in task.sentences])


class Story:
    def __init__(self, folder, seed):
        self.random, self.numbers = random.Random(seed), count(2)
        self.spec, self.judge = folder / "BEHAVIOR.md", folder / "judge.bj"
        self.sections = {"Always": [Line("greet", 0)]}
        self.dropped = set()
        for _ in range(5):
            self.add()

    def lines(self):
        return [line for name, lines in self.sections.items() for line in lines if name != "Always"]

    def a_section(self):
        return self.sections.setdefault(self.random.choice(["A", "B", "C"]), [])

    def add(self):
        if free := sorted(set(TOOLS) - {line.tool for line in self.lines()}):
            self.a_section().append(Line(self.random.choice(free), self.random.choice([0, next(self.numbers)])))

    def change_a_limit(self, line):
        line.limit = next(self.numbers)

    def reword(self, line):
        line.verb = self.random.choice(["calls", "runs", "uses"])

    def delete(self, line):
        next(lines for lines in self.sections.values() if line in lines).remove(line)

    def move(self, line):
        self.delete(line)
        self.a_section().append(line)

    def delete_a_section(self, line):
        del self.sections[next(name for name, lines in self.sections.items() if line in lines)]

    def rename_a_section(self, line):
        name = next(name for name, lines in self.sections.items() if line in lines)
        self.sections = {(f"N{next(self.numbers)}" if each == name else each): v for each, v in self.sections.items()}

    def edit(self):
        edits = [self.change_a_limit, self.reword, self.delete, self.move, self.delete_a_section, self.rename_a_section]
        for _ in range(self.random.randrange(3)):
            if self.lines() and self.random.random() < 0.75:
                self.random.choice(edits)(self.random.choice(self.lines()))
            else:
                self.add()
        said = (f"## {name}\n\n{' '.join(each.text for each in lines)}\n\n" for name, lines in self.sections.items())
        self.spec.write_text("---\nname: story\n---\n" + "".join(said))

    def plan(self):
        plan = make_plan(read_spec(self.spec), UpdateOptions(has_samples=True))
        plan.take(draft_by_cues(drafter, plan.tasks()))
        return plan

    def compile(self):
        plan = self.plan()
        assert not self.dropped & {check.quote for check in plan.judge.find(ir.Check)}
        self.dropped = {line.text for line in self.lines() if line.text in self.dropped or self.random.random() < 0.12}
        rules = [rule.model_copy(update={"checks": tuple(self.reviewed(rule))}) for rule in plan.judge.rules]
        judge = plan.judge.model_copy(update={"rules": tuple(rule for rule in rules if rule.checks)})
        self.judge.write_text(plan.text(judge))

    def reviewed(self, rule):
        """Some sentences lose their checks, and some checks become a person's."""
        for check in rule.checks:
            if check.quote in self.dropped:
                continue
            if self.random.random() < 0.3:
                yield check.model_copy(update={"drafted": ir.Drafted(method="reviewed")})
            else:
                yield check


@pytest.mark.parametrize("seed", [*range(20), 136])
def test_no_check_contradicts_its_quote_and_no_dropped_one_returns(tmp_path, seed):
    story = Story(tmp_path, seed)
    for _ in range(8):
        story.edit()
        story.compile()
        text = story.judge.read_text()
        judge = parse_judge(text)
        checks = list(judge.find(ir.Check))
        for check in (check for check in checks if check.reworded is None):
            if isinstance(check.form, ir.Ask):
                assert check.quote in check.form.question
            else:
                assert print_form(check.form) == form_for(check.quote)
        wanted = {line.text for line in story.lines()} - story.dropped
        assert {check.quote for check in checks} == {story.sections["Always"][0].text, *wanted}
        assert changes_in_meaning(read_spec(story.spec), judge, text) == []
        again = story.plan()
        assert again.text(again.judge) == text
