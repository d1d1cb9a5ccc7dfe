"""Matches each message that an agent received with the call that sent it, by text. No id links the two."""

from collections import defaultdict
from dataclasses import replace

from ledger.sources.reader import Caveat, Reading
from ledger.sources.transcript.family import Family, is_after
from ledger.sources.transcript.items import Instructed, Sent
from ledger.sources.transcript.patience import Patience
from ledger.sources.transcript.track import Track, squeeze

Mail = list[tuple[Track, Sent]]
EVERYBODY = "*"


def mail_by_recipient(family: Family) -> dict[str | None, Mail]:
    """All messages that were sent and not refused, in order. Those not yet accepted are under None."""
    mail: dict[str | None, Mail] = defaultdict(list)
    for sender in family.tracks.values():
        for sent in sender.sent.values():
            if not sent.failed:
                mail[sent.to and family.resolve(sent.to, sender, sent.place.time)].append((sender, sent))
    return mail


def follow_ups(track: Track, family: Family, mail: dict[str | None, Mail], patience: Patience) -> Reading:
    unmatched, parent = [*mail[track.task], *mail[EVERYBODY]], family.parent_of(track)
    for received in track.follow_ups:
        sender = received.sender and family.resolve(received.sender, track, received.place.time)
        if sender and sender != parent:
            yield track.revised(received, sender=sender if sender in family.tracks else None)
        elif found := _first_with(received, unmatched):
            unmatched.remove(found)
            by, sent = found
            received = replace(received, author="agent")
            other = None if by.task == parent else by.task
            yield track.revised(received, call=by.event("tool.called", sent.record), sender=other)
        elif _call_may_come(received, family.tracks.get(parent or ""), mail, patience):
            yield Caveat(
                received.place.path, "a message waits for the call that sent it", received.place.line
            )
        else:
            yield track.revised(received)


def _first_with(received: Instructed, mail: Mail) -> tuple[Track, Sent] | None:
    text = squeeze(received.text or "")
    same = (each for each in mail if squeeze(each[1].text) == text)
    return next((each for each in same if not is_after(each[1].place.time, received.place.time)), None)


def _call_may_come(
    received: Instructed, parent: Track | None, mail: dict[str | None, Mail], patience: Patience
) -> bool:
    """Whether the call that sent a message may still be logged.

    Files are flushed independently. Once the parent's has a later record, it has the call or never will.
    """
    is_behind = not is_after(parent.latest, received.place.time) if parent else patience.is_live
    is_expected = received.via == "message" and received.place.time and is_behind
    return bool(is_expected or _first_with(received, mail[None])) and not patience.has_run_out(received.place)
