"""Assembles the model's replies. Each is logged as one record for each block, and each repeats its usage."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ledger.sources.claude_code.messages import blocks, text_of
from ledger.sources.records import Record, as_name, guarded, lookup
from ledger.sources.transcript.items import Answered, Items, Place, TokensUsed, TurnEnded


def fingerprint_input(place: Place, *facts: object) -> list[object]:
    """The values that a record's fingerprint is computed from: its time and these facts."""
    return [place.time and place.time.isoformat(), *facts]


def tokens_used(
    record: str, place: Place, usage: Record, model: object, *, final: bool
) -> Iterator[TokensUsed]:
    """A reply's own tokens, and those of an advisor or a compaction within it, which its totals leave out."""
    nested = [each for each in usage.get("iterations") or () if each.get("type") not in ("message", None)]
    for number, each in enumerate([usage, *nested]):
        cached, fresh = each.get("cache_read_input_tokens"), each.get("input_tokens")
        written = each.get("cache_creation_input_tokens")
        facts = {
            "model": as_name(each.get("model") or model),
            "input_tokens": None if fresh is None else fresh + (cached or 0) + (written or 0),
            "output_tokens": each.get("output_tokens"),
            "cached_tokens": cached,
            "cache_write_tokens": written,
            "cache_write_1h_tokens": lookup(each, "cache_creation", "ephemeral_1h_input_tokens"),
        }
        name = f"{record}/{number}" if number else record
        yield TokensUsed(name, place, fingerprint_input(place, each), facts=facts, final=final)


@dataclass
class Reply:
    """One reply of the model, collected from its records."""

    id: str
    usage_record: str | None
    """None once its tokens are counted."""
    follows_report: bool
    """Whether the agent has already reported through a tool, so that this reply may reach nobody."""
    tracks_delivery: bool
    was_cut_off: bool = False
    """Whether a compaction followed, after which the model may go on with the same turn."""
    _last: tuple[Place, str, Record] = field(init=False)
    _texts: list[str] = field(default_factory=list)
    _may_end_turn: bool = True
    _finished: bool = False

    def add(self, place: Place, record: Record) -> Items:
        message = record["message"]
        self._last = place, record["uuid"], message
        content, stop_reason = message["content"], message.get("stop_reason")
        if text := text_of(content):
            self._texts.append(text)
        if stop_reason == "tool_use" or any(block["type"] == "tool_use" for block in blocks(content)):
            self._may_end_turn = False
        # Until a record says why the reply stopped, its usage is provisional.
        yield from self.count(final=bool(stop_reason))
        if self._texts and stop_reason in ("end_turn", "stop_sequence"):
            yield from self._finish()
        elif self.has_open_answer and not self.follows_report:
            yield self._answer(is_last=False)

    @property
    def has_open_answer(self) -> bool:
        return self._may_end_turn and bool(self._texts)

    def count(self, *, final: bool = True) -> Items:
        """Yield the token counts. Guarded separately, so that a damaged count does not lose the answer."""
        (place, _, message), record = self._last, self.usage_record
        if record and (usage := message.get("usage")):
            self.usage_record = None if final else record
            yield from guarded(
                place.path, None, lambda: tokens_used(record, place, usage, message.get("model"), final=final)
            )

    def end_turn(self) -> Items:
        """End the turn on other evidence, since not every version logs its end with the reply."""
        yield from self.count()
        if self._may_end_turn and (self._texts or not self._finished):
            yield from self._finish()

    def _finish(self) -> Items:
        if self._texts:
            yield self._answer(is_last=True)
        self._texts, self._finished = [], True
        place, record, _ = self._last
        yield TurnEnded(record, place, status="completed")

    def _answer(self, *, is_last: bool) -> Answered:
        (place, record, message), text = self._last, "\n".join(self._texts)
        return Answered(
            record,
            place,
            fingerprint_input(place, text),
            text=text,
            complete=message.get("stop_reason") not in ("max_tokens", "refusal"),
            delivery_tracked=self.tracks_delivery,
            holds="if reported" if self.follows_report else "now" if is_last else "if last",
        )
