"""Finds how each turn ended, and its answer. Vibe marks no answer, and keeps only the last turn's status."""

from dataclasses import dataclass
from typing import get_args

from ledger.events import Status
from ledger.sources.reader import Unrecognised
from ledger.sources.records import Record, as_time, guarded, lookup
from ledger.sources.transcript.items import Answered, Items, Place, TokensUsed, TurnEnded
from ledger.sources.vibe.unified.history import Entry, Phase
from ledger.sources.vibe.unified.lineage import Lineage
from ledger.sources.vibe.unified.session import Session


@dataclass(frozen=True)
class _Ending:
    """How and when a turn ended."""

    status: Status
    time: object = None
    reason: str | None = None
    cut_short: bool = False


def close_turns(session: Session, lineage: Lineage | None) -> Items:
    last_entries = {
        turn: entry
        for entry in session.history.entries.values()
        if entry.type in ("message", "effect") and isinstance(turn := entry.record.get("turnId"), str)
    }
    turns = _Turns(session, lineage)
    for turn, last in last_entries.items():
        yield from guarded(last.path, last.line, turns.close, turn, last)


class _Turns:
    """Turns the last entry of each turn into its usage, its answer and its end."""

    def __init__(self, session: Session, lineage: Lineage | None) -> None:
        self._session = session
        self._lineage = lineage
        self._damaged = session.is_damaged
        replies = list(session.replies())
        self._said_alone = {text for text, with_calls in replies if not with_calls}
        self._said_with_calls = {text for text, with_calls in replies if with_calls}

    def close(self, turn: str, last: Entry) -> Items:
        latest = self._session.envelope.get("latestTurn") or {}
        if latest.get("id") != turn:
            ending = self._past_ending(turn, last)
        elif latest["status"] in get_args(Status):
            ending = _stated_ending(latest)
        else:
            ending = None
            if latest["status"] != "in_progress":
                yield Unrecognised(f"turn status {latest['status']}")
        if ending:
            yield from self._items(turn, last, ending)

    def _past_ending(self, turn: str, last: Entry) -> _Ending | None:
        """Infer how an earlier turn ended. None if it failed or was interrupted, and nothing says which."""
        reported = self._lineage.reported_status(turn) if self._lineage else None
        if lookup(last.record, "state", "status") == "cancelled":
            return _Ending("interrupted", last.record.get("updatedAt"), last.record["state"].get("reason"))
        if reported == "interrupted":
            return _Ending("interrupted")
        if self._is_answer(last):
            return _Ending("completed", last.created)
        return _Ending("completed") if reported == "completed" else None

    def _is_answer(self, last: Entry) -> bool:
        """Whether a turn's last entry is its answer.

        Text before a tool call is not, even if the call is lost.
        """
        if last.record.get("role") != "assistant" or lookup(last.record, "outcome", "type") != "committed":
            return False
        return last.text in self._said_alone or not (self._damaged or last.text in self._said_with_calls)

    def _items(self, turn: str, last: Entry, ending: _Ending) -> Items:
        place = Place(
            last.path, last.line, as_time(ending.time), (*last.key, Phase.END_OF_TURN, last.created)
        )
        yield from self._usage(turn, place.then(0))
        if ending.status == "completed" and self._is_answer(last):
            yield Answered(
                turn,
                place.then(1).at(last.place.time),
                [last.text],
                text=last.text,
                complete=not ending.cut_short,
                under=last.record.get("inputEntryId"),
                delivery_tracked=self._lineage.tracks_delivery if self._lineage else True,
            )
        yield TurnEnded(turn, place.then(2), status=ending.status, reason=ending.reason)

    def _usage(self, turn: str, place: Place) -> Items:
        """Yield the session's running total of tokens, which belongs to the latest turn."""
        envelope = self._session.envelope
        if lookup(envelope, "latestTurn", "id") == turn and (
            total := lookup(envelope, "session", "tokenUsage")
        ):
            facts = {
                "cumulative": True,
                "input_tokens": total.get("inputTokens"),
                "output_tokens": total.get("outputTokens"),
                "cached_tokens": total.get("cachedInputTokens"),
            }
            yield TokensUsed(turn, place, facts=facts)


def _stated_ending(turn: Record) -> _Ending:
    reason = turn.get("reason") or lookup(turn, "error", "message")
    return _Ending(turn["status"], turn.get("completedAt"), reason, cut_short=bool(turn.get("stopReason")))
