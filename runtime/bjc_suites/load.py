"""Reads a suite and checks all of it, so that no mistake is found after a model has been paid."""

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import msgspec

from bjc_base.errors import BjcError, Diagnostic
from bjc_models.options import ModelOptions
from bjc_suites.checking import Keys, SuiteFile
from bjc_suites.javascript import as_text
from bjc_suites.parts import Invalid, LoadJudge, Provider, Request, Resources, Scalar, Scorer, Suite, SuiteCase
from bjc_suites.registry import PROVIDERS, SCORERS, make_provider
from bjc_suites.shapes import CaseShape, InputShape, MessageShape, SharedKeys, SuiteShape, fill, fill_options

if TYPE_CHECKING:
    from bjc_suites.agents import RecordedLog

_MOST_ERRORS = 50
_COMMAND_TIMEOUT_SECONDS = 300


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
    source = SuiteFile(origin)
    shape = source.read(source.value, SuiteShape, ())
    if shape is None:
        raise BjcError(*source.errors)
    resources = Resources(
        Path(source.file).parent,
        load_judge,
        make_provider,
        models or ModelOptions(),
        all_mock=overrides.provider == "mock",
    )
    try:
        cases = _CaseReader(source, shape, overrides, resources).cases()
    except RecursionError:
        raise BjcError(Diagnostic("this is nested too deeply", source.file)) from None
    warnings = [
        source.place(
            keys, f"the key `{key}` means nothing here, and is ignored", f"call it `x-{key}` if it is your own"
        )._replace(severity="warning")
        for key, keys in source.ignored.items()
    ]
    return Suite(shape.name, shape.threshold, cases, resources, warnings)


class _CaseReader:
    def __init__(self, source: SuiteFile, suite: SuiteShape, overrides: Overrides, resources: Resources) -> None:
        self.source = source
        self.suite = suite
        self.overrides = overrides
        self.resources = resources

    def cases(self) -> list[SuiteCase]:
        self._check_settings(self.suite, ())
        cases: list[SuiteCase] = []
        ids: set[str] = set()
        all_tags: set[str] = set()
        for index, value in enumerate(self.suite.cases):
            keys = ("cases", index)
            if len(self.source.errors) >= _MOST_ERRORS:
                break
            if (shape := self.source.read(value, CaseShape, keys)) is None:
                continue
            if shape.id in ids:
                self.source.report(keys, Invalid(f"an earlier case also has the id `{shape.id}`", "id"))
            ids.add(shape.id)
            tags = tuple(map(as_text, shape.tags)) if shape.tags else ()
            all_tags.update(tags)
            if case := self._case(shape, tags, keys):
                cases.append(case)
        if self.source.errors:
            once_each = {(error.message, error.file, error.line): error for error in self.source.errors}
            raise BjcError(*once_each.values())
        if not cases:
            message = f"no case has any of the tags {', '.join(self.overrides.tags)}"
            raise BjcError(
                Diagnostic(message, self.source.file, hint=f"its tags: {', '.join(sorted(all_tags)) or 'none'}")
            )
        return cases

    def _check_settings(self, settings: SharedKeys, keys: Keys) -> None:
        for name, value in (settings.vars or {}).items():
            if not isinstance(value, Scalar):
                self.source.report(
                    keys, Invalid(f"the variable `{name}` must be text, a number, true or false", "vars", name)
                )
        if settings.provider and not self.overrides.provider:
            try:
                PROVIDERS.find(settings.provider)
            except Invalid as mistake:
                self.source.report((*keys, "provider"), mistake)
        if (settings.agent, settings.command, getattr(settings, "log", None)).count(None) < 2:
            self.source.report(keys, Invalid("give only one of `agent`, `command` and `log`"))

    def _case(self, shape: CaseShape, tags: tuple[str, ...], keys: Keys) -> SuiteCase | None:
        """None if the case has a mistake or is not selected. Only a selected one needs its keys and files."""
        errors_before = len(self.source.errors)
        self._check_settings(shape, keys)
        variables = (self.suite.vars or {}) | shape.vars if shape.vars else self.suite.vars or {}
        expected = shape.expected and fill(shape.expected, variables)
        request = self._request(shape, variables, keys)
        scorers = [
            scorer
            for index, value in enumerate(shape.scorers)
            if (scorer := self._scorer(value, expected, variables, (*keys, "scorers", index)))
        ]
        wanted = self.overrides.tags
        if request is None or len(self.source.errors) > errors_before or (wanted and not set(tags) & set(wanted)):
            return None
        place: Keys = ()
        try:
            case = self._connected(shape, request, scorers, tags)
            for index, scorer in enumerate(scorers):
                place = (*keys, "scorers", index)
                scorer.prepare(case, self.resources)
            return case
        except (Invalid, BjcError) as mistake:
            self._report(place or self._place_of_system(shape, keys), mistake)
            return None

    def _report(self, keys: Keys, mistake: Invalid | BjcError) -> None:
        if isinstance(mistake, Invalid):
            self.source.report(keys, mistake)
        else:
            self.source.errors += [
                self.source.place(keys, "this needs a file that cannot be used"),
                *mistake.diagnostics,
            ]

    def _place_of_system(self, shape: CaseShape, keys: Keys) -> Keys:
        """Where the file names what the case runs, so that a mistake in the suite's own is reported once."""
        for key in ("log", "agent", "command", "provider", "model"):
            if getattr(shape, key) or getattr(self.suite, key, None):
                return (*keys, key) if getattr(shape, key) else (key,)
        return ("provider",)

    def _request(self, shape: CaseShape, variables: dict[str, Scalar], keys: Keys) -> Request | None:
        given = self.source.read(shape.input or {}, InputShape, (*keys, "input"))
        if given is None:
            return None
        if given.prompt is None and not given.messages and shape.log is None:
            self.source.report((*keys, "input"), Invalid("the case needs an `input` with a `prompt` or `messages`"))
        messages = None
        if given.messages:
            messages = [
                self._message(value, variables, (*keys, "input", "messages", index))
                for index, value in enumerate(given.messages)
            ]
        return Request(
            shape.id,
            given.prompt and fill(given.prompt, variables),
            messages,
            self.overrides.model or shape.model or self.suite.model or None,
            self.suite.temperature if shape.temperature is None else shape.temperature,
            shape.max_tokens or self.suite.max_tokens,
            msgspec.to_builtins(given.tools) if given.tools else None,
            variables,
        )

    def _message(self, value: dict[str, Any], variables: dict[str, Scalar], keys: Keys) -> dict[str, Any]:
        """Its other keys, such as `tool_calls`, go to the model as they are."""
        known = {key: value[key] for key in ("role", "content") if key in value}
        if (message := self.source.read(known, MessageShape, keys)) is None:
            return value
        content = message.content
        return value | {"content": fill(content, variables) if isinstance(content, str) else content}

    def _scorer(self, value: Any, expected: str | None, variables: dict[str, Scalar], keys: Keys) -> Scorer | None:
        try:
            if not isinstance(value, dict) or not isinstance(value.get("type"), str):
                raise Invalid("a scorer is a mapping with a `type`", hint="write `- type: exact-match`")
            shape = SCORERS.find(value["type"])
        except Invalid as mistake:
            self.source.report((*keys, "type"), mistake)
            return None
        if variables:
            value = fill_options(value, variables)
        if expected is not None and "expected" in shape.__struct_fields__ and value.get("expected") is None:
            value = value | {"expected": expected}
        return self.source.read(value, shape, keys)

    def _connected(self, shape: CaseShape, request: Request, scorers: list[Scorer], tags: tuple[str, ...]) -> SuiteCase:
        provider = self.overrides.provider or shape.provider or self.suite.provider
        system, name = self._system(shape, request, provider)
        repeats = self.overrides.repeats or shape.repeats or self.suite.repeats or 1
        if name == "log":
            repeats = len(cast("RecordedLog", system).trajectories)
        return SuiteCase(
            request,
            system,
            system_name=name,
            provider=provider if name in ("log", "agent") else name,
            grading_model=None if self.overrides.model or shape.model == "mock" else shape.model,
            scorers=scorers,
            repeats=repeats,
            pass_rate=shape.pass_rate or self.suite.pass_rate,
            sampled=name not in ("log", "mock") and (repeats > 1 or system.samples(request)),
            description=shape.description,
            tags=tags,
        )

    def _system(self, shape: CaseShape, request: Request, provider: str | None) -> tuple[Provider, str]:
        """What the case runs, and its name in results."""
        owner = shape if shape.agent or shape.command else self.suite
        if shape.log:
            from bjc_suites import agents

            return agents.RecordedLog(self.resources.folder / fill(shape.log, request.vars)), "log"
        if owner.agent or owner.command:
            return self._agent(owner, shape.timeout_seconds or self.suite.timeout_seconds), "agent"
        if provider is None and not self._is_meant_for_the_mock(request.model):
            # To guess would send the prompts to a server that nobody named, or pass the mock off as that model.
            hint = "add one, such as `provider: openai`; or pass --provider mock to try the suite offline"
            raise Invalid(f"the model `{request.model}` needs a `provider`", hint=hint)
        name = provider or "mock"
        if request.model == "mock" and name != "mock":
            request.model = None
        return self.resources.provider(name), name

    def _is_meant_for_the_mock(self, model: str | None) -> bool:
        """With no provider of its own, a made-up model name is the mock's if the suite names that and no other."""
        if model is None or model == "mock":
            return True
        from bjc_models.prices import is_listed

        return self._named_providers == {"mock"} and not is_listed(model)

    @cached_property
    def _named_providers(self) -> set[str]:
        return {str(case["provider"]) for case in self.suite.cases if isinstance(case, dict) and case.get("provider")}

    def _agent(self, owner: SharedKeys, timeout: float | None) -> Provider:
        from bjc_suites.agents import CommandAgent, FunctionAgent

        if owner.command:
            words = owner.command if isinstance(owner.command, str) else [*map(as_text, owner.command)]
            return CommandAgent(words, self.resources.folder, timeout or _COMMAND_TIMEOUT_SECONDS)
        return FunctionAgent(owner.agent, self.resources.folder, timeout)
