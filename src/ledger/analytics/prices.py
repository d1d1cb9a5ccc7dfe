"""Prices one record of tokens, from the list that genai-prices ships with. It never fetches a newer one.

The library works out a model's rates once for each date range and size of request. Asking it for every
request is much slower.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from genai_prices import Usage, __version__
from genai_prices.data import providers
from genai_prices.data_snapshot import DataSnapshot
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

PRICE_LIST = f"genai-prices {__version__}"

Unpriced = Literal["no model", "unknown model", "incomplete counts"]

_ON_BEDROCK = re.compile(r"([a-z-]+\.)?(anthropic|amazon|meta|mistral)\.")


class Tokens(NamedTuple):
    """The counts of a `usage.recorded`. None means that the source does not say."""

    input_tokens: int | None
    cached_tokens: int | None
    cache_write_tokens: int | None
    cache_write_1h_tokens: int | None
    output_tokens: int | None


@dataclass(frozen=True)
class Price:
    """What some tokens cost, in US dollars. A part is None if its tokens or their price are unknown."""

    usd: Decimal | None = None
    input_usd: Decimal | None = None
    """The input that was neither read from a cache nor written to one, and any fee for the request."""
    cache_read_usd: Decimal | None = None
    cache_write_usd: Decimal | None = None
    output_usd: Decimal | None = None
    unpriced: Unpriced | None = None
    cache_unknown: bool = False
    """Whether the source omits a count of the cache that has a rate of its own. It was then taken as 0."""


class _Rates(NamedTuple):
    """Dollars for a request, and for one token of each kind."""

    request: Decimal
    input: Decimal
    read: Decimal
    write: Decimal
    write_1h: Decimal
    output: Decimal


def price(model: str | None, tokens: Tokens, time: datetime, *, is_one_request: bool = True) -> Price:
    """The price at that time. A sum over requests hides their sizes, and gets the rates for small ones."""
    if model is None:
        return Price(unpriced="no model")
    listed = _find(model)
    total, read, written, written_1h, output = (count or 0 for count in tokens)
    prices = listed.get_prices(time) if listed else None
    if prices is None or prices.input_mtok is None:
        return Price(unpriced="unknown model")
    rates = _rates(tuple((key, _at_size(each, total * is_one_request)) for key, each in vars(prices).items()))
    fresh, written_briefly = total - read - written, written - written_1h
    is_lacking = tokens.input_tokens is None or (tokens.output_tokens is None and rates.output)
    if is_lacking or min(fresh, read, written_briefly, written_1h, output) < 0:
        return Price(unpriced="incomplete counts")
    input_usd, read_usd = rates.request + fresh * rates.input, read * rates.read
    write_usd, output_usd = written_briefly * rates.write + written_1h * rates.write_1h, output * rates.output
    return Price(
        usd=input_usd + read_usd + write_usd + output_usd,
        input_usd=input_usd,
        cache_read_usd=None if tokens.cached_tokens is None else read_usd,
        cache_write_usd=None if tokens.cache_write_tokens is None else write_usd,
        output_usd=output_usd,
        cache_unknown=(tokens.cached_tokens is None and rates.read != rates.input)
        or (tokens.cache_write_tokens is None and rates.write != rates.input)
        or (tokens.cache_write_1h_tokens is None and written > 0 and rates.write_1h != rates.write),
    )


@lru_cache(1024)
def _find(model: str) -> ModelInfo | None:
    """The listed model, also under a name with its provider: "openai/gpt-4o", "openai:gpt-4o", Bedrock's."""
    name = model.removeprefix("models/")
    provider, *rest = re.split("[/:]", name, maxsplit=1)
    readings = [*((each, provider) for each in rest), (name, "aws" if _ON_BEDROCK.match(name) else None)]
    for reference, provider_id in readings:
        with suppress(LookupError):
            return _shipped_list().find_provider_model(reference, None, provider_id, None)[1]
    return None


@cache
def _shipped_list() -> DataSnapshot:
    """A list of our own: the program that the ledger runs in may have the library update the shared one."""
    return DataSnapshot(providers=providers, from_auto_update=False)


def _at_size(rate: Any, input_tokens: int) -> Any:
    if not isinstance(rate, TieredPrices):
        return rate
    return next((tier.price for tier in reversed(rate.tiers) if input_tokens > tier.start), rate.base)


@cache
def _rates(flat: tuple[tuple[str, Decimal | None], ...]) -> _Rates:
    """Prices one token of each kind, so that the library decides which rate stands in for a missing one."""
    prices = ModelPrice(**dict(flat))

    def of_one(*kinds: str) -> Decimal:
        counts = dict.fromkeys(("input_tokens", "output_tokens"), 0) | dict.fromkeys(kinds, 1)
        return prices.calc_price(Usage(**counts))["total_price"]

    write = "input_tokens", "cache_write_tokens"
    each = (
        of_one("input_tokens"),
        of_one("input_tokens", "cache_read_tokens"),
        of_one(*write),
        of_one(*write, "cache_write_1h_tokens"),
        of_one("output_tokens"),
    )
    request = of_one()
    return _Rates(request, *(rate - request for rate in each))
