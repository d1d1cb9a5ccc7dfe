"""A bounded queue. What does not fit is counted, and the count takes its place in the order."""

import threading
from collections import deque
from itertools import islice

from ledger.recording.background.losses import Losses, logger
from ledger.recording.background.parcels import Parcel

_MOST_BYTES = 64 << 20
_SHARE_FOR_DETAIL = 0.8  # The rest is kept for what chains rest on.
_GROUP_EVENTS = 200  # Larger groups commit no faster, and keep the interpreter from the application.
_GROUP_BYTES = 1 << 20


class Backlog:
    """Any thread may add to it, and one stores from it. A parcel stays until it is stored or given up."""

    def __init__(self, most_events: int) -> None:
        self._most_events = most_events
        self._change = threading.Condition()
        self._parcels: deque[Parcel] = deque()
        self._events = self._bytes = 0
        self._counting: Losses | None = None
        """The count in the queue that can still grow."""

    def __bool__(self) -> bool:
        return bool(self._parcels)

    def put(self, parcel: Parcel) -> None:
        with self._change:
            if self._has_room_for(parcel):
                self._enter(parcel)
                return
        self.drop(parcel, "the recorder's queue was full")

    def drop(self, parcel: Parcel, cause: str) -> None:
        with self._change:
            losses = self._counting
            # Counted ahead of a verdict that came before it, a revision would pass for judged.
            if losses and (not parcel.revises or self._parcels[-1].content is losses):
                parcel.count_in(losses, cause)
                return
            self._counting = parcel.count_in(Losses(), cause)
            self._enter(Parcel(None, self._counting, count=0))
        logger.warning("dropping events, which will be counted in the log: %s", cause)

    def next_group(self, seconds: float) -> list[Parcel]:
        """The oldest parcels that fit into one commit. None if none came in time, or all was given up."""
        with self._change:
            if not self._parcels:
                self._change.wait(seconds)
            group = _first_group(list(islice(self._parcels, _GROUP_EVENTS)))
            if any(parcel.content is self._counting for parcel in group):
                self._counting = None
            return group

    def remove(self, stored: list[Parcel]) -> None:
        with self._change:
            for parcel in stored:
                if parcel.fate == "waiting":
                    self._leave().fate = "stored"
            self._change.notify_all()

    def wait_until_stored(self, seconds: float) -> bool:
        """For all that is in the queue now."""
        with self._change:
            if not self._parcels:
                return True
            last = self._parcels[-1]
            self._change.wait_for(lambda: last.fate != "waiting", min(seconds, threading.TIMEOUT_MAX))
            return last.fate == "stored"

    def give_up(self) -> list[Parcel]:
        with self._change:
            unstored, self._counting = list(self._parcels), None
            for _ in unstored:
                self._leave().fate = "given up"
            self._change.notify_all()
            return unstored

    def _has_room_for(self, parcel: Parcel) -> bool:
        share = _SHARE_FOR_DETAIL if parcel.is_detail else 1
        return not self._parcels or (
            self._events + parcel.count <= self._most_events * share
            and self._bytes + parcel.size <= _MOST_BYTES * share
        )

    def _enter(self, parcel: Parcel) -> None:
        self._parcels.append(parcel)
        self._events += parcel.count
        self._bytes += parcel.size
        if len(self._parcels) == 1:
            self._change.notify_all()

    def _leave(self) -> Parcel:
        parcel = self._parcels.popleft()
        self._events -= parcel.count
        self._bytes -= parcel.size
        return parcel


def _first_group(parcels: list[Parcel]) -> list[Parcel]:
    events = size = 0
    for index, parcel in enumerate(parcels):
        events, size = events + parcel.count, size + parcel.size
        fits = parcels[0].is_plain and parcel.is_plain and events <= _GROUP_EVENTS and size <= _GROUP_BYTES
        if index and not fits:
            return parcels[:index]
    return parcels
