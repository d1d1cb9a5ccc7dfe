"""Turns the items of a session's transcripts into events."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ledger.events import Event
from ledger.sources.reader import ImportContext, Reading, Remark, Skipped
from ledger.sources.records import as_time, guarded
from ledger.sources.transcript import exclusions, spawns, stand_ins
from ledger.sources.transcript.deliveries import Deliveries
from ledger.sources.transcript.family import Family, Link
from ledger.sources.transcript.follow_ups import Mail, follow_ups, mail_by_recipient
from ledger.sources.transcript.items import (
    Called,
    Item,
    Moved,
    NotUnderstood,
    Relayed,
    Started,
    TurnEnded,
)
from ledger.sources.transcript.patience import Patience
from ledger.sources.transcript.track import Answer, Format, Track


class Assembler:
    """Turns the items of one session into events.

    `add` yields the events that one transcript determines, and `join` those that need two, such as a spawn.
    Both may be called again as the logs grow.
    """

    def __init__(self, format: Format, context: ImportContext) -> None:
        self._format, self._context = format, context
        self._tracks: dict[str, Track] = {}
        self._relayed: dict[str, list[Item]] = defaultdict(list)
        self._housekeeping: dict[str, list[Item]] = {}
        """The items of transcripts that may turn out to be no agent's work."""
        self._exclusions = exclusions.Exclusions(context.admits)
        self._titles: list[tuple[str, Item]] = []
        """Titles from outside the log.

        They wait until it is known whether the task entered an excluded project.
        """
        self._started: set[str] = set()
        self._joined: set[str] = set()

    @property
    def has_left_out(self) -> bool:
        return bool(self._exclusions)

    def add(self, task: str, items: Iterable[Item | Relayed | Remark]) -> Reading:
        for item in items:
            if isinstance(item, Item) and exclusions.is_title(item) and not item.place.line:
                self._titles.append((task, item))
            elif isinstance(item, Moved):
                yield from self._move(task, item)
            elif not isinstance(item, Item | Relayed):
                yield item
            elif self._exclusions.covers(task, item if isinstance(item, Item) else item.item):
                continue
            elif isinstance(item, Item):
                yield from self._add(task, item)
            elif item.only_witness:
                yield from self._add(item.task, item.item)
            elif item.task not in self._tracks:
                self._relayed[item.task].append(item.item)

    def _move(self, task: str, move: Moved) -> Reading:
        track = self._tracks.get(task)
        if self._exclusions.enters(task, move, has_begun=track is not None):
            yield Skipped(exclusions.REASON)
            if track:
                yield track.gap(NotUnderstood("", move.place, reason=exclusions.REASON))

    def _add(self, task: str, item: Item) -> Reading:
        if isinstance(item, Started) and item.housekeeping:
            self._housekeeping[task] = []
        if task in self._housekeeping:
            self._housekeeping[task].append(item)
            if isinstance(item, Called):
                yield from self._release(task)
        else:
            yield from self._to_track(task, item)

    def _release(self, task: str) -> Reading:
        for item in self._housekeeping.pop(task):
            yield from self._to_track(task, item)

    def _to_track(self, task: str, item: Item) -> Reading:
        if task not in self._tracks:
            self._tracks[task] = Track(task, self._format, self._context)
            self._relayed.pop(task, None)
            yield from stand_ins.withdraw(self._stand_in(task))
        yield from guarded(item.place.path, item.place.line, self._tracks[task].add, item)

    def _stand_in(self, task: str) -> Track:
        return Track(task, self._format, self._context, stands_in=True)

    def join(self, patience: Patience) -> Reading:
        """Yield the events that need several transcripts, and were not yielded before."""
        while self._titles:
            task, title = self._titles.pop()
            yield from () if self._exclusions.covers(task, title) else self._add(task, title)
        named = {request.child for track in self._tracks.values() for request in track.delegations.values()}
        for task in [task for task in self._housekeeping if task in named]:
            yield from self._release(task)
        for start, *_ in self._housekeeping.values():
            if isinstance(start, Started) and start.housekeeping:
                yield Skipped(start.housekeeping)
        for found in self._join(Family(self._tracks), patience):
            if not isinstance(found, Event):
                yield found
            elif found.id not in self._joined:
                self._joined.add(found.id)
                yield found

    def _join(self, family: Family, patience: Patience) -> Reading:
        own, mail = list(self._tracks.values()), mail_by_recipient(family)
        for track in own:
            yield from _apart(track, self._begin, track, family, patience)
            yield from _apart(track, follow_ups, track, family, mail, patience)
        reported = {
            family.resolve(report.item.child, track, report.item.place.time)
            for track in own
            for report in track.reports
        }
        for link in family.links:
            if link.child:
                arguments = link, link.child, family, mail[link.child], link.child in reported, patience
                yield from _apart(link.parent, self._delegation, *arguments)
        for track in own:
            yield from _apart(track, Deliveries(track, family, patience).events)
        for track in family.tracks.values():
            if track.open_since and (track.stands_in or patience.has_run_out(track.open_since)):
                yield from track.settle()
        for track in own:
            yield from _apart(track, _under_a_program, track, family)

    def _begin(self, track: Track, family: Family, patience: Patience) -> Reading:
        if track.start and track.task not in self._started:
            for found in spawns.start(track, track.start, family, patience):
                self._started.add(track.task)
                yield found
        if track.task in self._started:
            yield from spawns.brief(track, family)

    def _delegation(
        self, link: Link, task: str, family: Family, mail: Mail, has_reported: bool, patience: Patience
    ) -> Reading:
        request = link.request
        if child := self._tracks.get(task):
            if request.otherwise:
                yield from self._withdraw_nameless(link, request.otherwise)
            if link.is_certain or patience.has_run_out(request.place):
                yield from spawns.spawn(link, task, child.start)
            return
        if request.child:
            yield from spawns.spawn(link, task, None)
        if request.log == "apart" or task in family.tracks:
            return
        stand_in = self._stand_in(task)
        if not (was_recorded := stand_ins.is_recorded(stand_in)) and (known := self._as_recorded(task)):
            family.tracks[task] = known
            return
        has_ended = has_reported or any(isinstance(item, TurnEnded) for item in self._relayed[task])
        is_missing = request.log == "never" or (has_ended and not patience.is_live)
        if was_recorded or is_missing or patience.has_run_out(request.place):
            family.tracks[task], stand_in.start = stand_in, stand_ins.started(link)
            yield from spawns.start(stand_in, stand_in.start, family, patience)
            yield from spawns.spawn(link, task, None)
            yield from stand_ins.story(stand_in, link, self._relayed[task], mail)

    def _withdraw_nameless(self, link: Link, task: str) -> Reading:
        """Retract the placeholder of an unnamed child.

        It had another id than the child, so its spawn goes too.
        """
        spawn = link.parent.event("task.spawned", task)
        yield from link.parent.withdraw(spawn, stand_ins.FOUND)
        yield from stand_ins.withdraw(self._stand_in(task))

    def _as_recorded(self, task: str) -> Track | None:
        """The state of a child that an earlier import recorded, whose transcript is now deleted."""
        events = self._context.events_of(task)
        if not any(event["kind"] == "task.started" for event in events):
            return None
        track = Track(task, self._format, self._context)
        answers = (event for event in events if event["kind"] == "result.returned")
        track.answers = [
            Answer(each["id"], each.get("text") or "", as_time(each.get("time"))) for each in answers
        ]
        return track


def _under_a_program(track: Track, family: Family) -> Reading:
    start = track.start
    if start and start.answers_a_program and start.parent and start.parent in family.link_of:
        yield from stand_ins.run_by_a_program(
            family.tracks[start.parent], family.link_of[start.parent], track, start
        )


def _apart(track: Track, step: Callable[..., Reading], *arguments: Any) -> Reading:
    """Run one step of the join. A malformed record fails only that step."""
    return guarded(track.last.path if track.last else Path(), None, step, *arguments)
