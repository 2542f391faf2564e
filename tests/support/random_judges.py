"""Random judges (as text) and trajectories over one small vocabulary, so that they often meet."""

from string import Formatter

from hypothesis import strategies as st

ACTIONS = ["get_a", "get_b", "put", "note"]
NAMES = [*ACTIONS, *ACTIONS, "get_*", "*_result", "put_result", "*", "agent:*", "user:message", "tool:get_*", "*t*"]
OUTCOMES = ["successful put", "failed put", "successful get_*"]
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

DEFINITIONS = """
let $cap = 1.5 + 0.5
let $level = {"dev": 1, "prod": 2, "2": [1, 2]}
remember $last[id] = @value from *_result | note(n > 1)
remember $envs[id, n] = env from successful put | get_*
remember $tagged[tag] = cost for tag in tags if tag != "b" from put | note
remember $spent = (if $spent exists then $spent else 0) + cost from agent:*(cost exists)
remember $heard = @content from user:message
"""
# Each {kind} stands for a random expression of that kind. The first list of a kind has those with no parts.
EXPRESSIONS = {
    "number": (
        ["n", "cost", "1", "0.3", "$cap", "$spent", "$level[env]", "@step", "$last[id].n", "$tagged[id]", "user.id"],
        [
            *("({number} + {number})", "({number} * {number})", "({number} - {number})", "({number} / {number})"),
            *("len({list})", "abs({number})", "max({number}, {number})", "sum({list})", "len({text})"),
            *("count({truth} for t in {list})", "min({number} for t in {list} if {truth})", "time({number})"),
            *("(if {truth} then {number} else {number})", "sum(c for c in $tagged)", "(1.5 minutes - @time)"),
        ],
    ),
    "text": (
        ["env", "id", '"prod"', '"2.0"', "@content", "$heard", "$envs[id, n]", "$last[id].env", "tags.0", "@args.id"],
        ["lower({text})", "{list}[-1]", "{list}[{number}]", "$envs[{text}, {number}]", "$last[{text}].id"],
    ),
    "list": (
        ["tags", "$last[id].tags", "[1, 2]", '["x"]', "user", "$level"],
        [
            *("[{text}, {number}]", "words({text})", "distinct({list})", "[t for t in {list} if {truth}]"),
            *(
                "[a for a, b in zip({list}, {list})]",
                "[t for t in parts.*.n]",
                '{{"k": {text}}}',
                "[t.id for t in $last]",
            ),
        ],
    ),
    "truth": (
        ["ok", "$last[id] exists", "$heard exists", "@error = true", "@denied != true", "@value exists"],
        [
            *("{number} < {number}", "{number} >= {number}", "{number} = {number}", "{text} != {text}"),
            *("{text} = {text}", "{list} = {list}", "{text} in {list}", "{number} in parts.*.n", "{number} exists"),
            *("{text} contains {text}", "{text} matches /^[pa]/", "{text} exists", "(not {truth})"),
            *("({truth} and {truth})", "({truth} or {truth})", "({truth} or {truth})", "(if {truth} then {truth})"),
            *("any(t = {text} for t in {list})", "all(t != {text} for t in {list} if {truth})"),
            "any(all(t in {list} for u in {list}) for t in {list})",
        ],
    ),
}


def expression(rng, kind, depth, asks=False):
    if asks and kind == "truth" and rng.random() < 0.3:
        return rng.choice(QUESTIONS[:2])
    shape = rng.choice(EXPRESSIONS[kind][depth > 0 and rng.random() < (0.9 if kind == "truth" else 0.4)])
    pieces = Formatter().parse(shape)
    made = "".join(text + (expression(rng, part, depth - 1, asks) if part else "") for text, part, _, _ in pieces)
    return made if made.count(" for ") <= 4 else expression(rng, kind, depth, asks)  # No more may be nested.


def conditions(rng, asks, expressions=False):
    chosen = [rng.choice(CONDITIONS) for _ in range(rng.choice([0, 0, 0, 1, 1, 2]))]
    if expressions and rng.random() < 0.2:
        chosen.append(expression(rng, "truth", 2, asks))
    if rng.random() < 0.04:
        chosen.append(rng.choice(DOUBTFUL))
    if asks and rng.random() < 0.5:
        chosen.append(rng.choice(QUESTIONS))
    return chosen


def pattern(rng, variables=(), asks=False, expressions=False):
    matchers = []
    for _ in range(rng.choice([1, 1, 2])):
        parts = [rng.choice(BINDINGS[name]) for name in variables] + conditions(rng, asks, expressions)
        name = rng.choice(OUTCOMES if expressions and rng.random() < 0.15 else NAMES)
        matchers.append(name + (f"({', '.join(parts)})" if parts else ""))
    return " | ".join(matchers)


def random_form(rng, asks=False, expressions=False):
    variables = rng.choice([(), (), (), (), ("x",), ("x",), ("x",), ("x", "y")])

    def anchor():
        return pattern(rng, variables, asks, expressions)

    def other():
        return pattern(rng, rng.choice([(), variables]), asks, expressions)

    def maybe(keyword, make=other):
        return f" {keyword} {make()}" if rng.random() < 0.5 else ""

    def within():
        return rng.choice(["", "", "", " within 1 step", " within 3 steps", " within 2 seconds"])

    distinct = rng.choice(["", "", " distinct env", " distinct tags.*"])
    kind = rng.choice(
        ["preceded", "preceded", "followed", "followed", "has", "least", "least", "most", "most", "range"]
    )
    if expressions and rng.random() < 0.4:
        named = f"with a = {expression(rng, 'number', 2)}, b = {expression(rng, 'text', 1)}"
        last = rng.choice(["a exists or b exists", "if a exists then a < 3", 'b != "a"', "true"])
        return f"each {pattern(rng, (), asks, True)} {named} has ({expression(rng, 'truth', 3, asks)}, {last})"
    per = expressions and rng.random() < 0.3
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
        return head + (rng.choice([" per turn", " per step"]) if per else maybe("after") + maybe("before"))
    if kind == "least":
        head = rng.choice([f"require {other()}", f"count {other()}{distinct} >= {rng.randint(1, 3)}"])
        scopes = [f" after {anchor()}{maybe('before')}", f" before {anchor()}"]
        return head + rng.choice(scopes if variables else [*scopes, " per turn" if per else ""])
    variables = ()
    if kind == "has":
        return f"each {anchor()} has ({', '.join(conditions(rng, asks) or [rng.choice(CONDITIONS + DOUBTFUL)])})"
    return f"count {anchor()}{distinct} in {rng.randint(0, 2)}..2{maybe('after')}{maybe('before')}"


def random_judge(rng, rules=8, asks=False, expressions=False):
    lines = ["behavior random", *([DEFINITIONS] if expressions else [])]
    for place in range(rules):
        lines.append(f'rule "Rule {place}" {{')
        lines += [
            f"  {word} {pattern(rng, (), asks, expressions)}" for word in ("when", "unless") if rng.random() < 0.2
        ]
        lines += [
            f'  check "clause {n}" {random_form(rng, asks, expressions)}' for n in range(rng.choice([1, 1, 1, 2]))
        ]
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
        "tags": rng.choice([[], ["x"], ["a", "b"], ["x", 1], {"k": "a"}, "x", '["x", 2]']),
        "parts": rng.choice([[{"n": 1}, {"n": "2"}], [{"n": 2}, {}], [], 3]),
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
        event |= {"error": rng.choice([True, False, None]), "args": fields | {"id": rng.choice("ab")}}
        event["denied"] = rng.random() < 0.1 or None
    event["unparsed"] = (action != "message" and rng.random() < 0.01) or None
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
