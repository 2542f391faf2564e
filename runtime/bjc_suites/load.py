"""Reads a suite and checks all of it, so that no mistake is found after a model has been paid."""

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from bjc_base.errors import BjcError, Diagnostic
from bjc_models.options import ModelOptions
from bjc_models.replies import Json
from bjc_suites.javascript import as_text
from bjc_suites.parts import Invalid, LoadJudge, Provider, Request, Resources, Scalar, Scorer, Suite, SuiteCase
from bjc_suites.registry import PROVIDERS, SCORERS, make_provider
from bjc_suites.shapes import CaseShape, InputShape, MessageShape, SharedKeys, SuiteShape, fill, fill_options
from bjc_suites.suite_file import Keys, SuiteFile

_MOST_ERRORS = 50


class Overrides(NamedTuple):
    """What the command line says, which wins over the file."""

    provider: str | None = None
    model: str | None = None
    tags: Collection[str] = ()
    repeats: int | None = None


def read_suite(
    origin: Path | Mapping[str, Any], overrides: Overrides, load_judge: LoadJudge, models: ModelOptions | None
) -> Suite:
    if overrides.repeats is not None and overrides.repeats < 1:
        raise BjcError(f"repeats must be at least 1, not {overrides.repeats}")
    try:
        PROVIDERS.find(overrides.provider or "mock")
    except Invalid as mistake:
        raise BjcError(Diagnostic(str(mistake), hint=mistake.hint)) from None
    if isinstance(origin, Path) and (origin.suffix in (".bj", ".md") or origin.is_dir()):
        hint = "to save a judge's verdicts on logs, run `bjc judge JUDGE TRACES --out FILE`"
        raise BjcError(Diagnostic("a suite is a YAML or JSON file", str(origin), hint=hint))

    file = SuiteFile(origin)
    shape = file.read(file.value, SuiteShape, ())
    if shape is None:
        raise BjcError(*file.errors)
    all_mock = overrides.provider == "mock"
    resources = Resources(Path(file.name).parent, load_judge, make_provider, models or ModelOptions(), all_mock)
    try:
        cases = _CaseReader(file, shape, overrides, resources).cases()
    except RecursionError:
        raise BjcError(Diagnostic("this is nested too deeply", file.name)) from None
    return Suite(shape.name, shape.threshold, cases, resources, list(file.warnings.values()))


class _CaseReader:
    def __init__(self, file: SuiteFile, suite: SuiteShape, overrides: Overrides, resources: Resources) -> None:
        self.file = file
        self.suite = suite
        self.overrides = overrides
        self.resources = resources
        self._ids: set[str] = set()
        self._tags: set[str] = set()

    def cases(self) -> list[SuiteCase]:
        self._check_shared_keys(self.suite, ())
        cases = []
        for index, value in enumerate(self.suite.cases):
            if len(self.file.errors) >= _MOST_ERRORS:
                break
            keys = ("cases", index)
            if (shape := self.file.read(value, CaseShape, keys)) and (case := self._case(shape, keys)):
                cases.append(case)
        if self.file.errors:
            once_each = {(error.message, error.file, error.line): error for error in self.file.errors}
            raise BjcError(*once_each.values())
        if not cases:
            message = f"no case has any of the tags {', '.join(self.overrides.tags)}"
            hint = f"its tags: {', '.join(sorted(self._tags)) or 'none'}"
            raise BjcError(Diagnostic(message, self.file.name, hint=hint))
        return cases

    def _check_shared_keys(self, shape: SharedKeys, keys: Keys) -> None:
        for name, value in (shape.vars or {}).items():
            if not isinstance(value, Scalar):
                message = f"the variable `{name}` must be text, a number, true or false"
                self.file.report(keys, Invalid(message, "vars", name))
        if shape.provider and not self.overrides.provider:
            try:
                PROVIDERS.find(shape.provider)
            except Invalid as mistake:
                self.file.report((*keys, "provider"), mistake)
        systems = [key for key in ("agent", "command", "log") if getattr(shape, key, None) is not None]
        if len(systems) > 1:
            self.file.report(keys, Invalid("give only one of `agent`, `command` and `log`"))
        elif systems and not getattr(shape, systems[0]):  # Or the case would run on a model or the mock instead.
            self.file.report(keys, Invalid(f"`{systems[0]}` is empty", systems[0], hint="fill it in, or remove it"))

    def _case(self, shape: CaseShape, keys: Keys) -> SuiteCase | None:
        """None if the case has a mistake or is not selected. Only a selected one needs its API keys and files."""
        if shape.id in self._ids:
            self.file.report(keys, Invalid(f"an earlier case also has the id `{shape.id}`", "id"))
        self._ids.add(shape.id)
        tags = tuple(map(as_text, shape.tags)) if shape.tags else ()
        self._tags.update(tags)

        errors_before = len(self.file.errors)
        self._check_shared_keys(shape, keys)
        variables = (self.suite.vars or {}) | (shape.vars or {})
        request = self._request(shape, variables, keys)
        scorers = self._scorers(shape, variables, keys)
        is_selected = not self.overrides.tags or not set(tags).isdisjoint(self.overrides.tags)
        if request is None or len(self.file.errors) > errors_before or not is_selected:
            return None

        try:
            case = self._with_system(shape, request, scorers, tags)
        except (Invalid, BjcError) as mistake:
            self.file.report(self._place_of_system(shape, keys), mistake)
            return None
        for index, scorer in enumerate(scorers):
            try:
                scorer.prepare(case, self.resources)
            except (Invalid, BjcError) as mistake:
                self.file.report((*keys, "scorers", index), mistake)
                return None
        return case

    def _place_of_system(self, shape: CaseShape, keys: Keys) -> Keys:
        """Where the file names what the case runs, so that a mistake in the suite's own is reported once."""
        for key in ("log", "agent", "command", "provider", "model"):
            if getattr(shape, key):
                return (*keys, key)
            if getattr(self.suite, key, None):
                return (key,)
        return ("provider",)

    def _request(self, shape: CaseShape, variables: dict[str, Scalar], case_keys: Keys) -> Request | None:
        keys = (*case_keys, "input")
        given = self.file.read(shape.input or {}, InputShape, keys)
        if given is None:
            return None
        if given.prompt is None and not given.messages and shape.log is None:
            self.file.report(keys, Invalid("the case needs an `input` with a `prompt` or `messages`"))
        return Request(
            id=shape.id,
            prompt=given.prompt and fill(given.prompt, variables),
            given_messages=self._messages(given.messages, variables, keys) if given.messages else None,
            model=self.overrides.model or shape.model or self.suite.model or None,
            temperature=self.suite.temperature if shape.temperature is None else shape.temperature,
            max_tokens=shape.max_tokens or self.suite.max_tokens,
            tools=msgspec.to_builtins(given.tools) if given.tools else None,
            vars=variables,
        )

    def _messages(self, values: list[Json], variables: dict[str, Scalar], keys: Keys) -> list[Json]:
        """A message's other keys, such as `tool_calls`, go to the model as they are."""
        messages = []
        for index, value in enumerate(values):
            known = {key: value[key] for key in ("role", "content") if key in value}
            shape = self.file.read(known, MessageShape, (*keys, "messages", index))
            if shape and isinstance(shape.content, str):
                value = value | {"content": fill(shape.content, variables)}
            messages.append(value)
        return messages

    def _scorers(self, shape: CaseShape, variables: dict[str, Scalar], case_keys: Keys) -> list[Scorer]:
        scorers = []
        for index, value in enumerate(shape.scorers):
            keys = (*case_keys, "scorers", index)
            try:
                if not isinstance(value, dict) or not isinstance(value.get("type"), str):
                    raise Invalid("a scorer is a mapping with a `type`", hint="write `- type: exact-match`")
                kind = SCORERS.find(value["type"])
            except Invalid as mistake:
                self.file.report((*keys, "type"), mistake)
                continue
            options = fill_options(value, variables) if variables else value
            if shape.expected is not None and "expected" in kind.__struct_fields__ and options.get("expected") is None:
                options = options | {"expected": fill(shape.expected, variables)}
            if (scorer := self.file.read(options, kind, keys)) is not None:
                scorers.append(scorer)
        return scorers

    def _with_system(
        self, shape: CaseShape, request: Request, scorers: list[Scorer], tags: tuple[str, ...]
    ) -> SuiteCase:
        """The case, with the log, the agent or the model that it puts under test."""
        provider = self.overrides.provider or shape.provider or self.suite.provider
        repeats = self.overrides.repeats or shape.repeats or self.suite.repeats or 1
        system: Provider | None
        if shape.log:
            from bjc_suites.agents import RecordedLog

            system, name = RecordedLog(self.resources.folder / fill(shape.log, request.vars)), "log"
            repeats = len(system.trajectories)
        elif system := self._agent(shape):
            name = "agent"
        else:
            name = provider = provider or self._default_provider(request.model)
            system = self._provider(name, request)
        return SuiteCase(
            request,
            system,
            system_name=name,
            provider=provider,
            grading_model=None if self.overrides.model or shape.model == "mock" else shape.model,
            scorers=scorers,
            repeats=repeats,
            pass_rate=shape.pass_rate or self.suite.pass_rate,
            sampled=name not in ("log", "mock") and (repeats > 1 or system.samples(request)),
            description=shape.description,
            tags=tags,
        )

    def _agent(self, shape: CaseShape) -> Provider | None:
        owner = shape if shape.agent or shape.command else self.suite
        if not (owner.agent or owner.command):
            return None
        from bjc_suites.agents import CommandAgent, FunctionAgent

        timeout = shape.timeout_seconds or self.suite.timeout_seconds
        if not owner.command:
            return FunctionAgent(owner.agent, self.resources.folder, timeout)
        words = owner.command if isinstance(owner.command, str) else list(map(as_text, owner.command))
        return CommandAgent(words, self.resources.folder, timeout)

    def _provider(self, name: str, request: Request) -> Provider:
        if request.model == "mock" and name != "mock":  # So that --provider can move a mock suite to a real model.
            request.model = None
        return self.resources.provider(name)

    def _default_provider(self, model: str | None) -> str:
        """The mock, for a case with no model, or with a made-up one in a suite that names no provider but the mock."""
        if model is None or model == "mock":
            return "mock"
        from bjc_models.prices import is_listed

        if self._named_providers == {"mock"} and not is_listed(model):
            return "mock"
        # To guess would send the prompts to a server that nobody named, or pass the mock off as that model.
        hint = "add one, such as `provider: openai`; or pass --provider mock to try the suite offline"
        raise Invalid(f"the model `{model}` needs a `provider`", hint=hint)

    @cached_property
    def _named_providers(self) -> set[str]:
        return {str(case["provider"]) for case in self.suite.cases if isinstance(case, dict) and case.get("provider")}
