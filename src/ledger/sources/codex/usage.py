"""Tokens, once for each reply of the model."""

from ledger.events import UsageRecorded, ids
from ledger.sources.codex.thread import Line
from ledger.sources.reader import Reading
from ledger.sources.records import Record, as_name, lookup


class Usage:
    def __init__(self) -> None:
        self.model: str | None = None
        self.model_has_replied = False
        self._itemised = False
        self._total: Record | None = None

    def reply(self, line: Line) -> Reading:
        self._itemised = True
        record = line.payload.get("response_id") or ids.digest(line.payload["thread_token_usage"])
        yield self._recorded(line, record, line.payload["usage"])

    def running_total(self, line: Line) -> Reading:
        """All that older versions have. They repeat it, and a fork starts from the original's."""
        before = self._total
        self._total = lookup(line.payload, "info", "total_token_usage") or before
        if self._total != before and self.model_has_replied and not self._itemised:
            yield self._recorded(line, ids.digest(self._total), line.payload["info"]["last_token_usage"])

    def _recorded(self, line: Line, record: str, tokens: Record) -> UsageRecorded:
        return UsageRecorded(
            **line.header("usage.recorded", record, tokens),
            model=as_name(line.payload.get("model")) or self.model,
            input_tokens=tokens.get("input_tokens"),
            output_tokens=tokens.get("output_tokens"),
            cached_tokens=tokens.get("cached_input_tokens"),
        )
