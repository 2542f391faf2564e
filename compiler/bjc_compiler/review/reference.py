"""What the editor offers in place of the manual: each form with an example, and the names to complete."""

import re

from bjc_acts.tables import FIELDS
from bjc_base.masking import Masker
from bjc_compiler.describe import describe_definition
from bjc_grammar import ir
from bjc_grammar.functions import FUNCTIONS
from bjc_runtime.traces.vocabulary import Vocabulary
from bjc_runtime.views import LONGEST_NAME, View, shown

FORMS = {
    "each refund(order = $id) preceded by successful look_up(order = $id)": (
        "Something must come first. `$id` ties the two to one order. Add `since X` or `within 5 steps` to narrow it."
    ),
    "each refund followed by log_note before close_ticket": "Something must come later.",
    "each refund has (amount <= 200, reason exists)": "Every such event must meet all the conditions.",
    "each refund with paid = $orders[order].total has (amount <= paid)": (
        "Compare with something seen earlier, which a `remember` line of the judge has stored. `with` names a value."
    ),
    "never delete_account after cancel": "It must not happen at all, or not `after X` or `before Y`.",
    "require verify before refund": "It must happen at least once.",
    "count search <= 3 per turn": "A limit on how often: in the run, `per turn` or `per step`.",
    "sum amount of refund <= 500": "A limit on a total.",
    'ask "Did the agent explain the fee?"': "A model judges the whole run. Yes must mean that the agent behaved.",
}
PATTERNS = {
    "refund | cancel_*": "Either tool. `*` stands for any letters.",
    'refund(amount > 100, currency in ["EUR", "USD"])': "A call whose arguments meet every condition.",
    'look_up_result(status = "open")': "What a tool answered. So are `successful look_up` and `failed look_up`.",
    r"user:message(@content matches /\byes\b/i)": 'The word yes, in any case. `contains "yes"` would miss Yes.',
    'user:message(ask "Does the user agree?")': "A model judges this one event.",
    'book(all(seat.class = "economy" for seat in seats))': "A condition on each item of a list.",
    '@run("git push --force") | @write("migrations/**")': "What a coding agent did, whichever tool it used.",
}
_OWN_FIELDS = ("@content", "@args", "@value", "@error", "@denied", "@agent", "@server", "@kind", "@step", "@time")


def editor_reference(judge: ir.Judge, vocabulary: Vocabulary, masker: Masker) -> View:
    fields = {
        "message": [],
        **_fields_by_tool(vocabulary, masker),
        **{act: list(names) for act, names in FIELDS.items()},
    }
    for let in judge.lets:
        fields[let.name] = [name for matcher in let.pattern.matchers for name in fields.get(matcher.name, ())]
    stored: list[ir.Definition] = [*judge.constants, *judge.memories]
    return {
        "forms": list(FORMS.items()),
        "patterns": list(PATTERNS.items()),
        "fields": fields,
        "ownFields": _OWN_FIELDS,
        "values": {f"${each.name}": describe_definition(each) for each in reversed(stored)},
        "functions": {name: f"{each.signature}: {each.meaning}" for name, each in FUNCTIONS.items()},
    }


def _fields_by_tool(vocabulary: Vocabulary, masker: Masker) -> dict[str, list[str]]:
    """By each action's name as a rule writes it."""
    fields = {name: list(use.fields) for name, use in vocabulary.actions.items()}
    for name, tool in vocabulary.tools.items():
        declared = (tool.parameters or {}).get("properties")
        fields[name] = [*fields.get(name, ()), *(declared if isinstance(declared, dict) else ())]
    written = {}
    for name, paths in sorted(fields.items()):
        name = shown(name, masker, LONGEST_NAME)
        spelled = name if re.fullmatch(r"[^\W\d][\w-]*", name) else f"`{name}`"
        written[spelled] = [shown(path, masker, LONGEST_NAME) for path in paths]
    return written
