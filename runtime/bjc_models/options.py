"""Everything that a user can choose about model calls."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from bjc_base.errors import BjcError

if TYPE_CHECKING:
    from bjc_models.endpoints import Endpoint
else:
    Endpoint = object  # `help()` evaluates the annotations, and the real import would slow each start.

_LEAST = {"concurrency": 1, "samples": 1, "retries": 0, "max_calls": 0, "max_cost": 0, "timeout": 0.01, "context": 1000}


class ModelOptions(Struct, frozen=True, kw_only=True):
    model: str | None = None
    """By default BJC_MODEL, or else the provider's default."""
    endpoint: "Endpoint | None" = None
    """By default, the one that the environment or the nearest `.env` sets up."""
    model_command: str | None = None
    """A command to use in place of an endpoint. It reads a request on standard input, and prints the reply."""
    concurrency: int = 32
    timeout: float = 300
    retries: int = 3
    cache: bool = True
    record: Path | str | None = None
    replay: Path | str | None = None
    max_calls: int | None = None
    max_cost: float | None = None
    """In US dollars."""
    mask: tuple[str, ...] = ()
    """Regular expressions to hide, beside the well-known key formats and card numbers."""
    dry_run: bool = False
    no_llm: bool = False
    verify: bool = False
    ask_alone: bool = False
    """Gives each question a request of its own."""
    samples: int = 1
    temperature: float | None = None
    context: int | None = None
    """The model's context in tokens, where the price list does not know it."""

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and not value >= least:
                raise BjcError(f"{name.replace('_', '-')} must be at least {least}, not {value}")
        if isinstance(self.mask, str):
            raise BjcError("mask takes several patterns: write mask=(pattern,)")
        if self.model_command is not None and self.endpoint:
            raise BjcError("give either model_command or endpoint")
        if self.verify and self.no_llm:
            raise BjcError("--verify needs a model, so it cannot go with --no-llm")
