"""What the bundled price list knows about a model."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


def _look_up(
    provider: str, model: str, tokens_in: int = 0, tokens_out: int = 0, cache_read: int = 0, cache_write: int = 0
) -> "PriceCalculation | None":
    from genai_prices import Usage, calc_price

    cache_read = min(cache_read, tokens_in)
    cache_write = min(cache_write, tokens_in - cache_read)
    usage = Usage(
        input_tokens=tokens_in, output_tokens=tokens_out, cache_read_tokens=cache_read, cache_write_tokens=cache_write
    )
    # A gateway serves other makers' models, sometimes as `maker/model`.
    for provider_id, name in ((provider, model), (None, model.rpartition("/")[2])):
        try:
            return calc_price(usage, name, provider_id=provider_id)
        except LookupError:
            continue
    return None


def price(
    provider: str, model: str, tokens_in: int, tokens_out: int, cache_read: int = 0, cache_write: int = 0
) -> float | None:
    """In US dollars, or None for a model that is not listed."""
    found = _look_up(provider, model, tokens_in, tokens_out, cache_read, cache_write)
    return None if found is None else float(found.total_price)


@cache
def context_window(provider: str, model: str) -> int | None:
    found = _look_up(provider, model)
    return None if found is None else found.model.context_window


@cache
def is_listed(model: str) -> bool:
    """Whether any provider is known to serve a model of this name."""
    return _look_up("openai", model) is not None
