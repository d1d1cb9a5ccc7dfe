"""Finds where a session's own history starts. A fork's file begins with a copy of the original's."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from ledger import ids
from ledger.sources.claude_code import layout
from ledger.sources.claude_code.messages import Interruption, read_messages, text_of
from ledger.sources.json_lines import records
from ledger.sources.reader import Recorded
from ledger.sources.records import SHAPE_ERRORS, Record, lookup

_PLAN = "Implement the following plan:"
_NEVER = "9"  # Sorts after every time in ISO 8601.


@dataclass(frozen=True)
class HistoryStart:
    """The point in a session's file at which copied history ends and its own starts."""

    line: int | None = 1
    """None while the file holds nothing that is known to be its own."""
    continues: str | None = None
    """The session that it was forked from, or whose plan it carries out."""
    lacks_original: bool = False
    """Whether it holds a copy of a session that is not beside it."""


class Copies:
    """Detects copied history, by Claude Code's marks or by comparing the sessions in a folder."""

    def __init__(self, recorded: Recorded) -> None:
        self._recorded = recorded
        self._by_first_message = cache(_by_first_message)
        self._ranked = lru_cache(maxsize=32)(self._rank)

    def history_start(self, log: Path, session: str) -> HistoryStart:
        marked = _after_marks(log, session)
        return self._after_shared_records(log) if marked == HistoryStart() else marked

    def _after_shared_records(self, log: Path) -> HistoryStart:
        """Detect a copy that has no marks, as in some versions: two sessions begin with the same record."""
        first = _first_message(log)
        candidates = self._by_first_message(log.parent).get(first or "", [])
        if len(candidates) < 2 or log not in candidates or not first:
            return HistoryStart()
        ranked = self._ranked(first, tuple(candidates))
        if not (earlier := list(ranked)[: list(ranked).index(log)]):
            return HistoryStart()
        messages = ((line, record.get("uuid")) for line, record in records(log) if "message" in record)
        own = (
            line for line, record in messages if not any(record in ranked[candidate] for candidate in earlier)
        )
        return HistoryStart(next(own, None), earlier[0].stem)

    def _rank(self, first: str, candidates: tuple[Path, ...]) -> dict[Path, dict[str, str]]:
        """Each file's record times. The original is first: the one in the ledger, or that continued first."""
        unmarked = (
            candidate for candidate in candidates if _after_marks(candidate, candidate.stem) == HistoryStart()
        )
        times = {candidate: _times_by_record(candidate) for candidate in unmarked}
        holders = Counter(record for each in times.values() for record in each)

        def claim(candidate: Path) -> tuple[bool, str, str]:
            own = (time for record, time in times[candidate].items() if holders[record] == 1)
            recorded = self._recorded(ids.event_id(layout.task_of(candidate.stem), "task.revised", first))
            return not recorded, min(own, default=_NEVER), candidate.name

        return {candidate: times[candidate] for candidate in sorted(times, key=claim)}


def _after_marks(log: Path, session: str) -> HistoryStart:
    """Detect a marked copy.

    Not every record is marked, so it ends at the first prompt after the last mark.
    """
    prompt: int | None = None
    original: str | None = None
    has_copy = False
    for line, record in records(log):
        kind, named = record.get("type"), _original(record, session)
        if named and not has_copy and _is_plan(record):
            return HistoryStart(continues=named)
        if named or _is_relabelled_prompt(record):
            prompt, original, has_copy = None, named or original, True
        elif kind == "user" and prompt is None and _opens_turn(record):
            prompt = line
        # Requests are never copied. Replies are, and in 2.0 without a mark.
        elif kind == "api-request" or (kind == "assistant" and (prompt or not has_copy)):
            if not (original or (has_copy and prompt)):
                return HistoryStart()
            prompt = prompt or line
            break
    if not has_copy:
        return HistoryStart()
    return HistoryStart(prompt, original, not (original and Path(log.parent, f"{original}.jsonl").is_file()))


def _original(record: Record, session: str) -> str | None:
    """The other session that a record was copied from, if any.

    A hook's progress record can carry the id of the session before a `/clear`, and is no copy.
    """
    named = (
        record.get("requestSessionId") or lookup(record, "forkedFrom", "sessionId") or record.get("sessionId")
    )
    is_foreign = isinstance(named, str) and named != session
    return named if is_foreign and "uuid" in record and record.get("type") != "progress" else None


def _is_plan(record: Record) -> bool:
    """Whether this is the prompt that carries out a plan. It has the planning session's id."""
    with suppress(*SHAPE_ERRORS):
        return "planContent" in record or text_of(record["message"]["content"]).startswith(_PLAN)
    return False


def _is_relabelled_prompt(record: Record) -> bool:
    """Whether this is a copied prompt: a copy's `promptId` is overwritten, and its `turnPromptId` is not."""
    prompt, turn = record.get("promptId"), record.get("turnPromptId")
    return bool(prompt and turn and prompt != turn)


def _opens_turn(record: Record) -> bool:
    with suppress(*SHAPE_ERRORS):
        messages = read_messages(record, record["message"]["content"], in_child=False)
        return any(not isinstance(each, Interruption) for each in messages)
    return False


def _first_message(log: Path) -> str | None:
    first = next((record.get("uuid") for _, record in records(log) if "message" in record), None)
    return first if isinstance(first, str) else None


def _by_first_message(folder: Path) -> dict[str, list[Path]]:
    sessions = defaultdict(list)
    for log in filter(Path.is_file, folder.glob("????????-????-????-????-????????????.jsonl")):
        with suppress(OSError):
            sessions[_first_message(log) or ""].append(log)
    return sessions


def _times_by_record(log: Path) -> dict[str, str]:
    messages = (record for _, record in records(log) if "message" in record)
    return {str(record.get("uuid")): str(record.get("timestamp", _NEVER)) for record in messages}
