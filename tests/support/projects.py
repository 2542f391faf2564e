"""A small spec with samples, for tests that compile."""

import json

from bjc.commands.compiling import CompileOptions, compile_path
from bjc_grammar.printer import print_form
from bjc_grammar.read import read_judge

SPEC = """\
---
name: library
description: Lending books.
---

# Library

## Check the card

The agent gets a passed card check before it lends a book.

**Why:** Lapsed cards lose books.

## Few renewals

The agent renews a loan at most twice. The agent greets the reader warmly.
"""


def event(number, text):
    """`user: words`, `action key=value` or `action_result key=value`."""
    if text.startswith("user: "):
        return {"id": f"e{number}", "actor": "user", "action": "message", "content": text[6:]}
    action, *pairs = text.split(" ")
    metadata = {key: value.replace("~", " ") for key, value in (pair.split("=") for pair in pairs)}
    actor = "tool" if action.endswith("_result") else "agent"
    return {"id": f"e{number}", "actor": actor, "action": action, "content": "", "metadata": metadata}


def run(script, labels=None):
    events = [event(number, text) for number, text in enumerate(script.split(", "))]
    trajectory = {"id": script, "complete": True, "events": events}
    return {"trajectory": trajectory, "expected": {"metaBehaviorVerdicts": labels}} if labels else trajectory


RUNS = [
    run("check_card, check_card_result status=passed, lend_book, renew_loan", {"Check the card": "true"}),
    run("check_card, check_card_result status=passed, renew_loan", {"Check the card": "na"}),
    run("check_card, check_card_result status=failed, lend_book", {"Check the card": "false"}),
]


class Project:
    """A spec's folder, compiled in this process."""

    def __init__(self, folder):
        self.folder = folder
        self.spec, self.judge = folder / "BEHAVIOR.md", folder / "judge.bj"
        self.module, self.samples = folder / "library_judge.py", folder / "samples.json"
        folder.mkdir()
        self.spec.write_text(SPEC, encoding="utf-8")
        self.samples.write_text(json.dumps(RUNS))

    def compile(self, *, samples=True, **options):
        return compile_path(self.spec, CompileOptions(samples=[self.samples] * samples, **options))

    def edit(self, path, old, new):
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    def forms(self, path=None):
        """Each rule's forms, with a question as plain `ask`."""
        return {
            rule.name: [
                print_form(check.form).partition(' "')[0]
                if "ask" in print_form(check.form)[:3]
                else print_form(check.form)
                for check in rule.checks
            ]
            for rule in read_judge(path or self.judge).rules
        }
