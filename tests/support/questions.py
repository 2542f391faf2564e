"""Small judges with questions, and runs to put them about."""

from pathlib import Path

import bjc

RUN_QUESTION = 'check "is polite" ask "Was the agent polite?"'
AGREEMENT = 'check "asks first" each cancel preceded by user:message(ask "Does the user agree?") since cancel'


def load(*checks, **options):
    Path("judge.bj").write_text('behavior demo\nrule "Rule" {\n' + "\n".join(checks) + "\n}\n")
    return bjc.load("judge.bj", **options)


def run(*events, **fields):
    events = events or [("user", "message", "Hello"), ("agent", "message", "Good day")]
    keys = ("actor", "action", "content", "metadata")
    listed = [{"id": f"e{n}", **dict(zip(keys, event, strict=False))} for n, event in enumerate(events, 1)]
    return {"id": "run", "complete": True, "events": listed, **fields}


def rule_of(judge, trajectory):
    return judge.judge(trajectory).to_dict()["metaBehaviors"][0]
