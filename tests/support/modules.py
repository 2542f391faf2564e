"""Small generated modules, and events for them."""

from bjc_compiler.build import build_judge
from bjc_grammar.parse import parse_judge


def module_for(*forms, head="", definitions=""):
    """A judge of one rule, with a check for each form."""
    checks = " ".join(f'check "clause {place}" {form}' for place, form in enumerate(forms))
    return build_judge(parse_judge(f'behavior b\n{definitions}\nrule "Rule" {{ {head} {checks} }}', "judge.bj")).module


def call(action, time=None, **fields):
    return {"actor": "agent", "action": action, "metadata": fields, "time": time}


def result(action, args=None, error=None, **fields):
    return {"actor": "tool", "action": f"{action}_result", "metadata": fields, "args": args, "error": error}


def said(content):
    return {"actor": "user", "action": "message", "content": content}


def run(*events, complete=True):
    return {"id": "t", "complete": complete, "events": list(events)}


def rule_of(result):
    return result.to_dict()["metaBehaviors"][0]


def clause_of(result):
    return rule_of(result)["clauses"][0]
