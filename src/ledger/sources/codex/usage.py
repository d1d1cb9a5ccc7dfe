"""Parses Codex's token counts, so that each reply of the model counts once."""

from dataclasses import replace

from ledger import ids
from ledger.sources.codex.rollout import Line
from ledger.sources.records import Record, as_name, lookup
from ledger.sources.transcript.items import Items, TokensUsed

_ADDED_BY_A_MIGRATION = ("cache_write_input_tokens", 0)


class Usage:
    """Turns one rollout's usage records and running totals into `TokensUsed` items."""

    def __init__(self) -> None:
        self.model: str | None = None
        self.model_has_replied = False
        self._itemised = False
        self._total: Record | None = None

    def reply(self, line: Line) -> Items:
        self._itemised = True
        record = line.payload.get("response_id") or ids.digest(line.payload["thread_token_usage"])
        yield self._used(line, record, line.payload["usage"])

    def running_total(self, line: Line) -> Items:
        """Read a running total, which is all that older versions log.

        They repeat it, and a fork inherits it.
        """
        before = self._total
        self._total = lookup(line.payload, "info", "total_token_usage") or before
        if self._total and self._total != before and self.model_has_replied and not self._itemised:
            used = self._used(line, ids.digest(self._total), line.payload["info"]["last_token_usage"])
            as_first_written = dict(each for each in self._total.items() if each != _ADDED_BY_A_MIGRATION)
            yield (
                replace(used, record=ids.digest(as_first_written), former_record=used.record)
                if line.layout
                else used
            )

    def _used(self, line: Line, record: str, tokens: Record) -> TokensUsed:
        written = tokens.get("cache_write_input_tokens")
        facts = {
            "model": as_name(line.payload.get("model")) or self.model,
            "input_tokens": tokens.get("input_tokens"),
            "output_tokens": tokens.get("output_tokens"),
            "cached_tokens": tokens.get("cached_input_tokens"),
            # A migration writes 0 where the log did not say.
            "cache_write_tokens": (written or None) if line.layout else written,
        }
        return TokensUsed(record, line.place, [tokens], layout=line.layout, facts=facts)
