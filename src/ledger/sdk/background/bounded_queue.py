"""A bounded queue. What does not fit is counted, and the count takes its place in the order."""

import threading
from collections import deque
from itertools import islice

from ledger.sdk.background.items import QueueItem
from ledger.sdk.background.losses import Losses, logger

_MAX_BYTES = 64 << 20
_SHARE_FOR_DETAIL = 0.8  # For tool calls and usage. The rest is reserved for instructions and results.
_GROUP_EVENTS = 200  # Larger groups commit no faster, and hold the GIL for longer.
_GROUP_BYTES = 1 << 20


class BoundedQueue:
    """A queue with many producers and one consumer. An item stays until it is stored or given up."""

    def __init__(self, max_events: int) -> None:
        self._max_events = max_events
        self._condition = threading.Condition()
        self._items: deque[QueueItem] = deque()
        self._events = self._bytes = 0
        self._open_losses: Losses | None = None
        """The count in the queue that can still grow."""

    def __bool__(self) -> bool:
        return bool(self._items)

    def put(self, item: QueueItem) -> None:
        with self._condition:
            if self._has_room_for(item):
                self._push(item)
                return
        self.drop(item, "the recorder's queue was full")

    def drop(self, item: QueueItem, cause: str) -> None:
        with self._condition:
            losses = self._open_losses
            # A lost revision must keep its place in the order, or an earlier verdict would seem to cover it.
            if losses and (not item.revises or self._items[-1].content is losses):
                item.count_in(losses, cause)
                return
            self._open_losses = item.count_in(Losses(), cause)
            self._push(QueueItem(None, self._open_losses, count=0))
        logger.warning("dropping events, which will be counted in the log: %s", cause)

    def next_group(self, seconds: float) -> list[QueueItem]:
        """The oldest items that fit into one commit. Empty if none came in time, or all was given up."""
        with self._condition:
            if not self._items:
                self._condition.wait(seconds)
            group = _first_group(list(islice(self._items, _GROUP_EVENTS)))
            if any(item.content is self._open_losses for item in group):
                self._open_losses = None
            return group

    def remove(self, stored: list[QueueItem]) -> None:
        with self._condition:
            for item in stored:
                if item.fate == "waiting":
                    self._pop().fate = "stored"
            self._condition.notify_all()

    def wait_until_stored(self, seconds: float) -> bool:
        """Wait for all that is queued now. False if time ran out, or it was given up."""
        with self._condition:
            if not self._items:
                return True
            last = self._items[-1]
            self._condition.wait_for(lambda: last.fate != "waiting", min(seconds, threading.TIMEOUT_MAX))
            return last.fate == "stored"

    def give_up(self) -> list[QueueItem]:
        with self._condition:
            unstored, self._open_losses = list(self._items), None
            for _ in unstored:
                self._pop().fate = "given up"
            self._condition.notify_all()
            return unstored

    def _has_room_for(self, item: QueueItem) -> bool:
        share = _SHARE_FOR_DETAIL if item.is_detail else 1
        return not self._items or (
            self._events + item.count <= self._max_events * share
            and self._bytes + item.size <= _MAX_BYTES * share
        )

    def _push(self, item: QueueItem) -> None:
        self._items.append(item)
        self._events += item.count
        self._bytes += item.size
        if len(self._items) == 1:
            self._condition.notify_all()

    def _pop(self) -> QueueItem:
        item = self._items.popleft()
        self._events -= item.count
        self._bytes -= item.size
        return item


def _first_group(items: list[QueueItem]) -> list[QueueItem]:
    events = size = 0
    for index, item in enumerate(items):
        events, size = events + item.count, size + item.size
        fits = items[0].is_plain and item.is_plain and events <= _GROUP_EVENTS and size <= _GROUP_BYTES
        if index and not fits:
            return items[:index]
    return items
