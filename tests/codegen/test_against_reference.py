"""Random judges against the reference interpreter. BJC_LONG_PROPERTIES=N tries N judges a test, with fresh seeds."""

import json
import os
import random
from itertools import groupby

import pytest
from hypothesis import given, settings

from bjc_compiler.build import build_judge
from bjc_grammar import ir
from bjc_grammar.functions import FUNCTIONS
from bjc_grammar.parse import parse_judge
from tests.support.random_judges import EXPRESSIONS, random_judge, random_trajectory, randoms
from tests.support.reference import interpret
from tests.support.reference_values import Context

LONG = int(os.environ.get("BJC_LONG_PROPERTIES", "0"))
quick = settings(max_examples=LONG or 10, derandomize=not LONG, print_blob=True)


def compiled(rng, **options):
    source = random_judge(rng, **{"expressions": rng.random() < 0.6, **options})
    judge = parse_judge(source, "random.bj")
    return judge, build_judge(judge).module


def labels(result):
    rules = result.to_dict()["metaBehaviors"]
    return {rule["name"]: ":".join(filter(None, [rule["verdict"], rule["naReason"]])) for rule in rules}


def verdicts(labelled):
    return {name: label.split(":")[0] for name, label in labelled.items()}


def failing(result):
    return {name for name, verdict in labels(result).items() if verdict in ("false", "error")}


def stored(monitor):
    """Its saved state. A default that a trial changed and put back is the same as one that was never touched."""
    return json.loads(monitor.save(), object_hook=lambda found: {name: part for name, part in found.items() if part})


def oracle(question, event_id):
    return random.Random(question + event_id).random() < 0.5


def ask(question):
    return oracle(question.text, question.events[-1].id)


@quick
@given(randoms)
def test_batch_and_live_agree_with_the_reference(rng):
    judge, module = compiled(rng, rules=16)
    for _ in range(15):
        trajectory = random_trajectory(rng)
        result = module.judge(trajectory)
        assert labels(result) == interpret(judge, trajectory)
        monitor = module.Monitor()
        for event in trajectory["events"]:
            monitor.step(event)
            if rng.random() < 0.3:
                monitor = module.Monitor.restore(monitor.save())
        assert monitor.result(trajectory["complete"], "t").to_dict() == result.to_dict()


@quick
@given(randoms)
def test_every_failure_cites_events_of_the_run(rng):
    _, module = compiled(rng)
    for _ in range(20):
        trajectory = random_trajectory(rng)
        ids = {event["id"] for event in trajectory["events"]}
        for rule in module.judge(trajectory).to_dict()["metaBehaviors"]:
            for clause in rule["clauses"]:
                assert {citation["eventId"] for citation in clause["citations"]} <= ids
                role = {"false": "violation", "error": "undecided"}.get(clause["verdict"])
                assert not role or (clause["reasoning"] and role in [cited["role"] for cited in clause["citations"]])
                assert clause.get("broken", 0) <= clause.get("cases", 1000)


@quick
@given(randoms)
def test_the_order_within_a_step_changes_no_verdict(rng):
    _, module = compiled(rng, rules=12, expressions=False)  # Writes to a memory do go in the log's order.
    for _ in range(30):
        trajectory = random_trajectory(rng)
        steps = [
            list(step) for _, step in groupby(trajectory["events"], lambda e: e["id" if e["step"] is None else "step"])
        ]
        shuffled = [event for step in steps for event in rng.sample(step, len(step))]
        assert labels(module.judge(trajectory | {"events": shuffled})) == labels(module.judge(trajectory))


@quick
@given(randoms)
def test_questions_that_are_left_unasked_would_change_no_verdict(rng):
    judge, module = compiled(rng, asks=True)
    for _ in range(10):
        trajectory = random_trajectory(rng)
        expected = verdicts(interpret(judge, trajectory, oracle))
        assert verdicts(labels(module.judge(trajectory, ask))) == expected
        without_a_model = module.judge(trajectory, module.skip_questions)
        assert all(expected[name] in ("false", "error") for name in failing(without_a_model))


@quick
@given(randoms)
def test_would_violate_foretells_the_verdict_of_a_cut_off_run(rng):
    asks = rng.random() < 0.4
    _, module = compiled(rng, asks=asks)
    for _ in range(2 if asks else 6):
        monitor, before, events = module.Monitor(ask), set(), random_trajectory(rng, 40 if asks else 14)["events"]
        for count, event in enumerate(events, 1):
            listed = {violation.rule for violation in monitor.would_violate(event)}
            caused = {violation.rule for violation in monitor.step(event)}
            after = failing(module.judge({"events": events[:count], "complete": False}, ask))
            assert after - before <= listed <= after
            assert caused <= after if asks else caused == listed
            before = after
            if rng.random() < 0.1:
                monitor = module.Monitor.restore(monitor.save(), ask, events[:count])


@quick
@given(randoms)
def test_a_trial_of_several_events_changes_no_state(rng):
    _, module = compiled(rng, asks=rng.random() < 0.3)
    for _ in range(3):
        monitor, events = module.Monitor(module.skip_questions), random_trajectory(rng, 25)["events"]
        untried = module.Monitor(module.skip_questions)
        for place, event in enumerate(events):
            monitor.would_violate(*events[place : place + 3])
            assert monitor.step(event) == untried.step(event)
        assert monitor.result().to_dict() == untried.result().to_dict()
        state = stored(monitor)
        monitor.would_violate(*random_trajectory(rng)["events"], {"actor": "user", "action": "message"})
        assert stored(monitor) == state


@quick
@given(randoms)
def test_what_is_owed_is_what_ending_the_run_would_break(rng):
    _, module = compiled(rng)
    for _ in range(15):
        monitor = module.Monitor()
        for event in random_trajectory(rng)["events"]:
            monitor.step(event)
        cut, ended = (verdicts(labels(monitor.result(complete))) for complete in (False, True))
        owed = {violation.rule for violation in monitor.owed()}
        assert {name for name in ended if ended[name] == "false" != cut[name]} <= owed <= failing(monitor.result())


def test_the_random_judges_use_every_function():
    shapes = " ".join(shape for leaves, branches in EXPRESSIONS.values() for shape in leaves + branches)
    assert [name for name in FUNCTIONS if f"{name}(" not in shapes] == []


@pytest.mark.parametrize("node", [ir.Call(function="novel", arguments=(ir.Scalar(value=1),)), ir.Like(text="x")])
def test_the_reference_refuses_what_it_does_not_know(node):
    with pytest.raises(NotImplementedError):
        Context().value(node)
