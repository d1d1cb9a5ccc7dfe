"""Writes for the plugin: off the event loop, in order of arrival, and never failing in silence."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ledger.events import Event, EventsDropped
from ledger.recording.calls import describe
from ledger.recording.recorder import Recorder
from ledger.store import Log, Rejected

_logger = logging.getLogger("ledger.a2a")


class Scribe:
    def __init__(self, recorder: Recorder, log: Callable[[], Log]) -> None:
        self._recorder, self._log = recorder, log
        # One thread keeps the order, and is the only one that touches the state of the traffic.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="ledger-a2a")
        self._dropped: Counter[str] = Counter()
        self._cause = ""

    def recorded(self, event: str) -> Mapping[str, Any] | None:
        with self._log().snapshot() as log:
            record = log.with_id(event)
        return record.entry if record else None

    async def take(self, step: Callable[[], Iterable[Event]], *, concerning: str, size: int) -> None:
        """Return once the step's events are written or queued. A loss without a task is `concerning`'s."""
        if self._recorder.waits:
            loop = asyncio.get_running_loop()
            await asyncio.shield(loop.run_in_executor(self._thread, self._take, step, concerning))
        else:
            self._recorder.work(concerning, lambda _: self._take_if_reachable(step, concerning), size=size)

    def _take_if_reachable(self, step: Callable[[], Iterable[Event]], concerning: str) -> None:
        """A step can be taken only once. So while the log is away, this raises before it, and is retried."""
        self.recorded(concerning)
        self._take(step, concerning)

    def _take(self, step: Callable[[], Iterable[Event]], concerning: str) -> None:
        events: list[Event] = []
        try:
            events.extend(step())
        except Exception as error:
            self._lose([concerning], error)
        try:
            self._write(events)
        except Exception as error:
            self._lose([event.task for event in events], error)
        else:
            self._confess()

    def _write(self, events: list[Event]) -> None:
        """Leaves in `events` what is not yet stored. The other side of the call may record here too."""
        first = {event.id: event for event in reversed(events)}
        events[:] = [first.pop(event.id) for event in events if event.id in first]
        while True:
            events[:] = [event for event in events if not self.recorded(event.id)]
            if not events:
                return
            try:
                self._log().append(events, writer="recorder")
                return
            except Rejected as rejection:
                refused = events.pop(rejection.index)
                if not self.recorded(refused.id):
                    self._lose([refused.task], rejection)

    def _lose(self, tasks: list[str], error: Exception) -> None:
        self._dropped.update(tasks)
        self._cause = describe(error)
        _logger.error("%d A2A event(s) could not be recorded: %s", len(tasks), self._cause)

    def _confess(self) -> None:
        if not self._dropped:
            return
        losses = (EventsDropped(task=task, count=n, reason=self._cause) for task, n in self._dropped.items())
        try:
            self._log().append(list(losses), writer="recorder")
        except Exception as error:
            _logger.error("the loss of A2A events cannot be recorded yet: %s", describe(error))
        else:
            self._dropped.clear()
