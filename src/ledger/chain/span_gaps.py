"""What a service's spans lack, and the setting that supplies it."""

from collections.abc import Iterator
from typing import NamedTuple

from ledger.config.instrumentations import instrumentation_of
from ledger.entry_fields import Fields
from ledger.store.entries import Record

UNREAD = "Their traces gave no event: they have no agent, tool or model call in a known dialect."


class Sender(NamedTuple):
    """Where spans came from."""

    service: str | None
    scope: str | None

    def __str__(self) -> str:
        return f"{self.service or 'an unnamed service'} ({self.scope})"


class SpanGap(NamedTuple):
    """Something that the spans of a task do not say."""

    missing: str
    remedy: str

    def __str__(self) -> str:
        return f"Its spans lack {self.missing}. {self.remedy}"


def span_gaps(records: list[Record], *, is_top: bool) -> Iterator[SpanGap]:
    """The gaps in the standing records of one task. Its calls need not be among them."""
    start = next((each.entry for each in records if each.kind == "task.started"), {})
    is_lone = is_top and "trace_id" in start and start.get("source_id") == start["trace_id"]
    if not ("instrumentation" in start or is_lone) or start.get("runtime") == "a2a-sdk":
        return
    known = instrumentation_of(start.get("instrumentation", ""))
    if is_lone:
        yield SpanGap("a conversation id, so lateness across turns is unknown", known.conversation)
    revisions = [each.entry for each in records if each.kind == "task.revised"]
    if not revisions or any(map(_was_not_sent, revisions)):
        yield SpanGap("the instructions", known.content)
    if known.omits and is_top:
        yield SpanGap(known.omits, known.instead)


def _was_not_sent(revision: Fields) -> bool:
    return revision["instructions_state"] == "not_captured" and "withheld" not in revision
