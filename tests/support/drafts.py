"""Scripted replies to a request for a draft."""


def check(form, *sentences, name="a", stands="", quote=""):
    return {"id": name, "sentences": sentences or [1], "quote": quote, "form": form, "stands": stands}


def reply(*checks, others=(), definitions=(), when=""):
    return {
        "definitions": definitions,
        "checks": [check(each) if isinstance(each, str) else each for each in checks],
        "others": [{"sentence": number, "kind": kind, "reason": reason} for number, kind, reason in others],
        "triggers": [{"sentence": 1, "when": when, "unless": ""}] if when else [],
    }
