"""Small suites for tests."""

import json

import bjc

JUDGE = """
behavior refunds
rule "Verify first" { check "verifies first" require verify before refund }
rule "Note refunds" { check "notes refunds" each refund followed by note }
"""


def case(id="a", says="hello", scorers=({"type": "contains", "value": "hello"},), **keys):
    """A case to which the mock answers `says`."""
    return {"id": id, "input": {"prompt": f"echo: {says}"}, "scorers": list(scorers), **keys}


def suite(*cases, **keys):
    return {"name": "demo", "cases": list(cases or [case()]), **keys}


def run(*cases, **keys):
    return bjc.run_suite(bjc.load_suite(suite(*cases, **keys)))


def save(path, data):
    path.write_text(json.dumps(data), encoding="utf-8")
    return path


def trajectory(id, *actions, **metadata):
    events = [{"id": f"e{place}", "actor": "agent", "action": action} for place, action in enumerate(actions, 1)]
    return {"id": id, "complete": True, "events": events, "metadata": metadata}
