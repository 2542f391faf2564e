"""What the cases of one suite share: providers, judges, models and masking."""

from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bjc_base.masking import Masker
from bjc_models.options import ModelOptions
from bjc_suites.mock import Mock
from bjc_suites.parts import Invalid, Provider, SuiteCase
from bjc_suites.plugged import Plugged
from bjc_suites.registry import PROVIDERS

if TYPE_CHECKING:
    from bjc_models.model import Model
    from bjc_runtime.compiled import CompiledJudge

LoadJudge = Callable[[Path], "CompiledJudge"]


class SuiteResources:
    def __init__(self, folder: Path, load_judge: LoadJudge, options: ModelOptions | None, all_mock: bool) -> None:
        self.folder = folder
        self._load_judge = cache(load_judge)
        self._provider = cache(self._make_provider)
        self._options = options or ModelOptions()
        self._all_mock = all_mock

    def load_judge(self, path: Path) -> "CompiledJudge":
        return self._load_judge(path)

    def provider(self, name: str) -> Provider:
        return self._provider(name)

    def grading_provider(self, case: SuiteCase, chosen: str | None) -> str | None:
        return "mock" if self._all_mock else chosen or case.provider

    @cached_property
    def models(self) -> "Model":
        from bjc_models.model import Model

        # --model names the model under test, which is not the one that grades it.
        return Model(replace(self._options, model=None))

    @cached_property
    def masker(self) -> Masker:
        return self.models.masker

    def finish(self) -> None:
        if "models" in vars(self) and self.models.usage:
            self.models.save()
            self.models.say_once(str(self.models.usage))

    def _make_provider(self, name: str) -> Provider:
        make = PROVIDERS.find(name)
        if make is None:
            from bjc_suites.hosted import Hosted

            return Hosted(name, self.models)
        try:
            provider = make()
            return provider if isinstance(provider, Mock) else Plugged(provider, self._options.retries)
        except Exception as error:
            raise Invalid(f"the provider `{name}` cannot be set up: {type(error).__name__}: {error}") from None
