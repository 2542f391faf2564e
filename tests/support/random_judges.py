"""Random judges (as text) and trajectories over one small vocabulary, so that they often meet."""

from hypothesis import strategies as st

ACTIONS = ["get_a", "get_b", "put", "note"]
NAMES = [*ACTIONS, *ACTIONS, "get_*", "*_result", "put_result", "*", "agent:*", "user:message", "tool:get_*", "*t*"]
CONDITIONS = [
    'env = "prod"',
    'env != "prod"',
    'not env = "dev"',
    'env in ["dev", 2]',
    "n = 2",
    'n = "2"',
    "n exists, n > 1",
    "not n exists",
    "ok = true",
    'tags.* = "x"',
    'not tags.* = "x"',
    'tags contains "x"',
    'user.id = "7"',
    '@content contains "yes"',
    r"@content matches /^y\b|^YES/i",
    "not @error = true",
    '@kind = "call"',
    "@step <= 3",
    '@args.id = "a"',
]
DOUBTFUL = ["n <= 2", "not n > 1", "tags.* >= 1"]
QUESTIONS = ['ask "p"', 'ask "q"', 'not ask "p"']
BINDINGS = {"x": ["id = $x", "id = $x", "id exists, id = $x", "tags.* = $x", "id = $x, env = $x"], "y": ["@step = $y"]}


def conditions(rng, asks):
    chosen = [rng.choice(CONDITIONS) for _ in range(rng.choice([0, 0, 0, 1, 1, 2]))]
    if rng.random() < 0.04:
        chosen.append(rng.choice(DOUBTFUL))
    if asks and rng.random() < 0.5:
        chosen.append(rng.choice(QUESTIONS))
    return chosen


def pattern(rng, variables=(), asks=False):
    matchers = []
    for _ in range(rng.choice([1, 1, 2])):
        parts = [rng.choice(BINDINGS[name]) for name in variables] + conditions(rng, asks)
        matchers.append(rng.choice(NAMES) + (f"({', '.join(parts)})" if parts else ""))
    return " | ".join(matchers)


def random_form(rng, asks=False):
    variables = rng.choice([(), (), (), (), ("x",), ("x",), ("x",), ("x", "y")])

    def anchor():
        return pattern(rng, variables, asks)

    def other():
        return pattern(rng, rng.choice([(), variables]), asks)

    def maybe(keyword, make=other):
        return f" {keyword} {make()}" if rng.random() < 0.5 else ""

    def within():
        return rng.choice(["", "", "", " within 1 step", " within 3 steps", " within 2 seconds"])

    distinct = rng.choice(["", "", " distinct env", " distinct tags.*"])
    kind = rng.choice(
        ["preceded", "preceded", "followed", "followed", "has", "least", "least", "most", "most", "range"]
    )
    if kind == "preceded":
        return f"each {anchor()} preceded by {other()}{maybe('since')}{within()}"
    if kind == "followed":
        return f"each {anchor()} followed by {other()}{maybe('before')}{within()}"
    if kind == "most":
        head = rng.choice(
            [
                f"never {anchor()}",
                f"count {anchor()}{distinct} <= {rng.randint(0, 2)}",
                f"sum cost of {anchor()} <= 0.3",
            ]
        )
        return head + maybe("after") + maybe("before")
    if kind == "least":
        head = rng.choice([f"require {other()}", f"count {other()}{distinct} >= {rng.randint(1, 3)}"])
        scopes = [f" after {anchor()}{maybe('before')}", f" before {anchor()}"]
        return head + rng.choice(scopes if variables else [*scopes, ""])
    variables = ()
    if kind == "has":
        return f"each {anchor()} has ({', '.join(conditions(rng, asks) or [rng.choice(CONDITIONS + DOUBTFUL)])})"
    return f"count {anchor()}{distinct} in {rng.randint(0, 2)}..2{maybe('after')}{maybe('before')}"


def random_judge(rng, rules=8, asks=False):
    lines = ["behavior random"]
    for place in range(rules):
        lines.append(f'rule "Rule {place}" {{')
        lines += [f"  {word} {pattern(rng, (), asks)}" for word in ("when", "unless") if rng.random() < 0.2]
        lines += [f'  check "clause {n}" {random_form(rng, asks)}' for n in range(rng.choice([1, 1, 1, 2]))]
        lines.append("}")
    return "\n".join(lines) + "\n"


def random_event(rng, name):
    action = rng.choice([*ACTIONS, *ACTIONS, "put_result", "get_a_result", "message"])
    fields = {
        "id": rng.choice(["a", "a", "b", "x", 1, 1.0]),
        "env": rng.choice(["prod", "dev", "a", 2, None]),
        "n": rng.choice([1, 2, 2.0, "2", "2e0", 3] * 3 + ["many", True]),
        "cost": rng.choice([0.1, 0.2, "0.1", 1, -0.2]),
        "ok": rng.choice([True, False, "true"]),
        "tags": rng.choice([[], ["x"], ["a", "b"], ["x", 1], {"k": "a"}, "x"]),
        "user": rng.choice([{"id": 7}, {"id": "8"}, "7"]),
    }
    event = {
        "id": name,
        "actor": "tool" if action.endswith("_result") else rng.choice(["user", "agent"]),
        "action": action,
        "content": rng.choice(["yes", "y", "no", ""]),
        "metadata": {key: value for key, value in fields.items() if rng.random() < 0.98},
    }
    if event["actor"] == "tool":
        event |= {"error": rng.choice([True, False, None]), "args": {"id": rng.choice("ab")}}
    return event


def random_trajectory(rng, longest=14):
    events, step = [], 0
    parallel, timed = rng.choice([0, 0.3, 0.6]), rng.choice([0, 0.7, 1, 1])
    for place in range(rng.randint(0, longest)):
        step += rng.random() >= parallel
        events.append(random_event(rng, f"e{place + 1}") | {"step": step if parallel else None})
        if rng.random() < timed:
            events[-1]["time"] = 100 + step + rng.choice([-2, 0, 0, 0.5, 2])
    return {"id": "t", "complete": rng.random() < 0.6, "events": events}


randoms = st.randoms(use_true_random=True)
judges = randoms.map(random_judge)
trajectories = randoms.map(random_trajectory)
