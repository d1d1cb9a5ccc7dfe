"""Writes for the plugin: off the event loop, in order of arrival, and never failing in silence."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

from ledger.errors import InvalidEvent
from ledger.events import Event, EventsDropped, TaskRevised
from ledger.ingest.pipeline import PendingEvent, SourceRules, ingest
from ledger.sdk.backend import Backend
from ledger.sdk.background.losses import OUTAGES
from ledger.sdk.calls import describe
from ledger.sdk.recorder import Recorder
from ledger.store import Log

Step = Callable[[], Iterable[Event]]

_logger = logging.getLogger("ledger.a2a")


class EventWriter:
    """Stores the events of A2A traffic, and counts those that it cannot store."""

    def __init__(self, recorder: Recorder, log: Callable[[], Log]) -> None:
        self._recorder, self._log = recorder, log
        # One thread keeps the order, and is the only one that touches the state of the traffic.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="ledger-a2a")
        self._dropped: Counter[str] = Counter()
        self._revisions: Counter[str] = Counter()
        self._cause = ""

    def recorded(self, event: str) -> Mapping[str, Any] | None:
        with self._log().snapshot() as log:
            record = log.with_id(event)
        return record.entry if record else None

    def redact(self, value: Any) -> Any:
        return self._log().content_filter().redactor.json(value)

    async def submit(self, step: Step, *, concerning: str, size: int, revises: bool) -> None:
        """Run a step, and return once its events are written or queued.

        If the step fails, the loss is counted for the task `concerning`.
        """
        events = cache(partial(self._events_of, step, concerning))  # A step can run only once.

        def while_reachable(_: Backend) -> None:
            self.recorded(concerning)  # A step reads the log, so it must not begin during an outage.
            self._store(events(), retried=OUTAGES)

        if self._recorder.waits:
            loop = asyncio.get_running_loop()
            await asyncio.shield(loop.run_in_executor(self._thread, lambda: self._store(events())))
        else:
            self._recorder.work(concerning, while_reachable, size=size, revises=revises)

    def _events_of(self, step: Step, concerning: str) -> list[Event]:
        events: list[Event] = []
        try:
            events.extend(step())
        except Exception as error:
            self._count([concerning], error)
        return events

    def _store(self, events: list[Event], retried: tuple[type[Exception], ...] = ()) -> None:
        try:
            self._write(events)
        except retried:
            raise
        except Exception as error:
            self._lose(events, error)
        else:
            self._record_losses()

    def _write(self, events: list[Event]) -> None:
        # The other side of the call may record here too. If the write fails, only the rest is lost.
        unknown: dict[str, Event] = {}
        for event in events:
            if not self.recorded(event.id):
                unknown.setdefault(event.id, event)
        events[:] = unknown.values()
        for outcome in ingest(
            self._log(), [PendingEvent(event, "recorder") for event in events], SourceRules()
        ):
            if outcome.fate == "rejected":
                self._lose([outcome.item.event], InvalidEvent(outcome.cause))

    def _lose(self, events: list[Event], error: Exception) -> None:
        self._revisions.update(event.task for event in events if isinstance(event, TaskRevised))
        self._count([event.task for event in events], error)

    def _count(self, tasks: list[str], error: Exception) -> None:
        self._dropped.update(tasks)
        self._cause = describe(error)
        _logger.error("%d A2A event(s) could not be recorded: %s", len(tasks), self._cause)

    def _record_losses(self) -> None:
        if not self._dropped:
            return
        losses = [
            EventsDropped(task=task, count=count, revisions=self._revisions[task] or None, reason=self._cause)
            for task, count in self._dropped.items()
        ]
        try:
            self._log().append(losses, writer="recorder")
        except Exception as error:
            _logger.error("the loss of A2A events cannot be recorded yet: %s", describe(error))
        else:
            self._dropped.clear()
            self._revisions.clear()
