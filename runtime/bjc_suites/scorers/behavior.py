"""The scorer that holds a case's trajectory to a compiled judge."""

from bjc_runtime.events import Trajectory
from bjc_suites.outcomes import RuleOutcome
from bjc_suites.parts import Invalid, NotScored, Reply, Request, Resources, Score, Scorer, SuiteCase, Text
from bjc_suites.results import SKIPPED_QUESTIONS

_SKIP_HINT = "set `noLlm: true` on this scorer to skip them"


class Behavior(Scorer):
    judge: Text
    allow_na: bool = False
    no_llm: bool = False
    provider: str | None = None
    model: str | None = None

    def prepare(self, case: SuiteCase, resources: Resources) -> None:
        from bjc_models.endpoints import PROVIDERS, SET_UP_HINT
        from bjc_runtime.judging.engine import Engine
        from bjc_runtime.saved import masked_rules

        compiled = resources.load_judge(resources.folder / self.judge)
        model = resources.models
        if compiled.asks and not self.no_llm and model.options.model_command is None:
            provider = resources.grading_provider(case, self.provider) or model.provider
            if provider not in PROVIDERS:
                raise Invalid(f"the judge asks questions, which `{provider}` cannot answer", hint=_SKIP_HINT)
            model = model.using(provider, self.model)
            if not model.available:
                hint = f"{SET_UP_HINT}; or {_SKIP_HINT}"
                raise Invalid("the judge asks questions, and no model is set up", hint=hint)
        self.engine = Engine(compiled, model=model, ask=compiled.skip_questions if self.no_llm else None)
        self.checks = {rule["name"]: rule["checks"] for rule in masked_rules(compiled.rules, self.engine.masker)}
        self.request = None if case.system_name == "agent" else case.request

    def score(self, reply: Reply) -> Score:
        from bjc_runtime.judging.evidence import JudgedRun
        from bjc_runtime.near_misses import NamesSeen

        trajectory = reply.trajectory or _one_turn(self.request, reply)
        run = JudgedRun(trajectory, self.engine.judge(trajectory), self.engine.masker)
        rules = tuple(RuleOutcome.of(rule, self.checks[rule["name"]], run) for rule in run.judgment["metaBehaviors"])
        verdicts = [rule.verdict for rule in rules]
        kept, broken = verdicts.count("true"), verdicts.count("false")
        problems = [f"{rule.name}: {rule.evidence}" for rule in rules if rule.evidence]
        if not broken:  # A rule may only seem kept, because the run spells a tool's name in another way.
            names = NamesSeen(self.engine.compiled.rules)
            names.add(trajectory)
            problems += [miss.message for miss in names.near_misses()]
        applied = kept + broken
        share: float | None = kept / applied if applied else float(self.allow_na)
        if problems and not broken:  # Nothing is known to be broken, and something could not be judged.
            share = None
        reason = self._reason(problems, applied, len(rules))
        return Score(share, share == 1, reason, judge=self.engine.compiled.fingerprint, rules=rules)

    def _reason(self, problems: list[str], applied: int, rules: int) -> str:
        if problems:
            reason = "; ".join(problems)
        elif applied or self.allow_na:
            reason = f"{applied} of {rules} rules applied"
        else:
            reason = "no rule applied, which is not a pass; set `allowNa: true` if none should"
        if self.no_llm and self.engine.compiled.asks:
            reason += SKIPPED_QUESTIONS
        return reason


def _one_turn(request: Request | None, reply: Reply) -> Trajectory:
    """A model's reply as a run, which is unfinished if the model is waiting for its tools."""
    from bjc_runtime.traces import read_traces

    if request is None:
        raise NotScored("the agent gave only text, and a judge needs its log; try its output with `bjc events -`")
    calls = [
        {"id": f"call-{place}", "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for place, call in enumerate(reply.tool_calls)
    ]
    turn = {"role": "assistant", "content": reply.output, "tool_calls": calls}
    return next(read_traces([*request.messages, turn], complete=not calls))
