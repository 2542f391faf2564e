import pickle
import random
from itertools import groupby

from hypothesis import given, settings

from bjc_compiler.load import build_judge
from bjc_grammar.parse import parse_judge
from tests.support.random_judges import random_judge, random_trajectory, randoms
from tests.support.reference import interpret

quick = settings(max_examples=20)


def compiled(rng, **options):
    judge = parse_judge(random_judge(rng, **options), "random.bj")
    return judge, build_judge(judge).module


def labels(result):
    rules = result.to_dict()["metaBehaviors"]
    return {rule["name"]: ":".join(filter(None, [rule["verdict"], rule["naReason"]])) for rule in rules}


def verdicts(labelled):
    return {name: label.split(":")[0] for name, label in labelled.items()}


def oracle(question, event_id):
    return random.Random(question + event_id).random() < 0.5


def ask(question):
    return oracle(question.text, question.events[-1].id)


@quick
@given(randoms)
def test_batch_and_live_agree_with_the_reference(rng):
    judge, module = compiled(rng, rules=12)
    for _ in range(20):
        trajectory = random_trajectory(rng)
        result = module.judge(trajectory)
        assert labels(result) == interpret(judge, trajectory)
        monitor = module.Monitor()
        for event in trajectory["events"]:
            monitor.step(event)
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
                cited = {citation["eventId"] for citation in clause["citations"]}
                assert cited <= ids
                assert clause["verdict"] not in ("false", "error") or (cited and clause["reasoning"])


@quick
@given(randoms)
def test_the_order_within_a_step_changes_no_verdict(rng):
    _, module = compiled(rng, rules=12)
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
    for _ in range(15):
        trajectory = random_trajectory(rng)
        assert verdicts(labels(module.judge(trajectory, ask))) == verdicts(interpret(judge, trajectory, oracle))


@quick
@given(randoms)
def test_would_violate_foretells_the_verdict_of_a_cut_off_run(rng):
    _, module = compiled(rng, asks=rng.random() < 0.3)
    for _ in range(10):
        monitor, before = module.Monitor(ask), {}
        for event in random_trajectory(rng)["events"]:
            listed = {violation.rule for violation in monitor.would_violate(event)}
            monitor.step(event)
            after = verdicts(labels(monitor.result(complete=False)))
            bad = {name for name, verdict in after.items() if verdict in ("false", "error")}
            assert {name for name in bad if before.get(name) not in ("false", "error")} <= listed <= bad
            before = after


@quick
@given(randoms)
def test_would_violate_changes_no_state(rng):
    _, module = compiled(rng)
    for _ in range(5):
        monitor = module.Monitor()
        for event in random_trajectory(rng)["events"]:
            state = pickle.dumps(monitor)
            monitor.would_violate(event)
            assert pickle.dumps(monitor) == state
            monitor.step(event)
