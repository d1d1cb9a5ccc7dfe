"""A bounded queue. What does not fit is counted, and the count takes its place in the order."""

import threading
from collections import deque
from itertools import islice

from ledger.sdk.background.items import QueueItem
from ledger.sdk.background.losses import Losses, logger

_MOST_BYTES = 64 << 20
_SHARE_FOR_DETAIL = 0.8  # The rest is kept for what chains rest on.
_GROUP_EVENTS = 200  # Larger groups commit no faster, and keep the interpreter from the application.
_GROUP_BYTES = 1 << 20


class BoundedQueue:
    """Any thread may add to it, and one stores from it. An item stays until it is stored or given up."""

    def __init__(self, most_events: int) -> None:
        self._most_events = most_events
        self._change = threading.Condition()
        self._items: deque[QueueItem] = deque()
        self._events = self._bytes = 0
        self._counting: Losses | None = None
        """The count in the queue that can still grow."""

    def __bool__(self) -> bool:
        return bool(self._items)

    def put(self, item: QueueItem) -> None:
        with self._change:
            if self._has_room_for(item):
                self._enter(item)
                return
        self.drop(item, "the recorder's queue was full")

    def drop(self, item: QueueItem, cause: str) -> None:
        with self._change:
            losses = self._counting
            # Counted ahead of a verdict that came before it, a revision would pass for judged.
            if losses and (not item.revises or self._items[-1].content is losses):
                item.count_in(losses, cause)
                return
            self._counting = item.count_in(Losses(), cause)
            self._enter(QueueItem(None, self._counting, count=0))
        logger.warning("dropping events, which will be counted in the log: %s", cause)

    def next_group(self, seconds: float) -> list[QueueItem]:
        """The oldest items that fit into one commit. None if none came in time, or all was given up."""
        with self._change:
            if not self._items:
                self._change.wait(seconds)
            group = _first_group(list(islice(self._items, _GROUP_EVENTS)))
            if any(item.content is self._counting for item in group):
                self._counting = None
            return group

    def remove(self, stored: list[QueueItem]) -> None:
        with self._change:
            for item in stored:
                if item.fate == "waiting":
                    self._leave().fate = "stored"
            self._change.notify_all()

    def wait_until_stored(self, seconds: float) -> bool:
        """For all that is in the queue now."""
        with self._change:
            if not self._items:
                return True
            last = self._items[-1]
            self._change.wait_for(lambda: last.fate != "waiting", min(seconds, threading.TIMEOUT_MAX))
            return last.fate == "stored"

    def give_up(self) -> list[QueueItem]:
        with self._change:
            unstored, self._counting = list(self._items), None
            for _ in unstored:
                self._leave().fate = "given up"
            self._change.notify_all()
            return unstored

    def _has_room_for(self, item: QueueItem) -> bool:
        share = _SHARE_FOR_DETAIL if item.is_detail else 1
        return not self._items or (
            self._events + item.count <= self._most_events * share
            and self._bytes + item.size <= _MOST_BYTES * share
        )

    def _enter(self, item: QueueItem) -> None:
        self._items.append(item)
        self._events += item.count
        self._bytes += item.size
        if len(self._items) == 1:
            self._change.notify_all()

    def _leave(self) -> QueueItem:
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
