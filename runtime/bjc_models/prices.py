"""What the bundled price list knows about a model."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


def _look_up(provider: str, model: str, tokens_in: int, tokens_out: int, cached: int) -> "PriceCalculation | None":
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=tokens_in, output_tokens=tokens_out, cache_read_tokens=min(cached, tokens_in))
    # A gateway serves other makers' models, sometimes as `maker/model`.
    for provider_id, name in ((provider, model), (None, model.rpartition("/")[2])):
        try:
            return calc_price(usage, name, provider_id=provider_id)
        except LookupError:
            continue
    return None


def price(provider: str, model: str, tokens_in: int, tokens_out: int, cached: int = 0) -> float | None:
    """In US dollars, or None for a model that is not listed."""
    found = _look_up(provider, model, tokens_in, tokens_out, cached)
    return None if found is None else float(found.total_price)


@cache
def context_window(provider: str, model: str) -> int | None:
    found = _look_up(provider, model, 0, 0, 0)
    return None if found is None else found.model.context_window
