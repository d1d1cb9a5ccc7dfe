"""The review queue: what a filter leaves of the results and findings, and in which order."""

import re
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import Depends

from ledger.audit.model import Finding, PastAcknowledgement
from ledger.chain.engine import Engine
from ledger.chain.names import find_task
from ledger.config.policy import SEVERITIES, Severity
from ledger.errors import InvalidQuery
from ledger.readmodel.model import read
from ledger.server.pages.dashboard import dashboard
from ledger.server.pages.waiting import WaitingResult, doubtful_tasks
from ledger.store import Log

Place = tuple[int, int, str]
"""Where something stands in the queue: its rank, its first entry and a finding's id."""

_RESULTS_RANK = 0
_PLACE = re.compile(r"(-?[0-9]{1,18})(?:\.([1-9])\.([0-9a-f]+))?")


@dataclass(frozen=True)
class QueueFilter:
    """The queue's filter. It is in the address of every page that the queue leads to."""

    task: str = ""
    """With all tasks below it."""
    results: Literal["late", "maybe"] = "late"
    rule: str = ""
    severity: Literal["", Severity] = ""
    state: Literal["open", "acknowledged"] = "open"

    @property
    def narrows_findings(self) -> bool:
        return bool(self.rule or self.severity or self.state != "open")

    @property
    def parameters(self) -> dict[str, str]:
        """Those that differ from the default."""
        return {name: value for name, value in asdict(self).items() if value != getattr(QueueFilter, name)}

    def link(self, path: str, **changes: object) -> str:
        """The path with this filter and further parameters. None or False leaves one out."""
        given = {**self.parameters, **changes}.items()
        query = urlencode({name: value for name, value in given if value is not None and value is not False})
        return f"{path}?{query}" if query else path


TheFilter = Annotated[QueueFilter, Depends()]


class Queue:
    """The results and findings that a filter leaves, at one moment."""

    def __init__(self, log: Log, engine: Engine, chosen: QueueFilter) -> None:
        self._log, self._engine, self.filter = log, engine, chosen
        self.dashboard = dashboard(log, engine)
        with log.snapshot() as snapshot:
            self.task = find_task(snapshot, chosen.task) if chosen.task else None
            self._tasks = set(snapshot.subtree(self.task)) if self.task else None

    @cached_property
    def late(self) -> list[WaitingResult]:
        return [each for each in self.dashboard.waiting if self._has_task(each.task)]

    @cached_property
    def doubtful(self) -> list[int]:
        """The positions of the results that may be late."""
        tasks = read(self._log, self._engine, doubtful_tasks)
        return [position for position, task in tasks.items() if self._has_task(task)]

    @cached_property
    def open(self) -> list[Finding]:
        """The task's open findings, of any rule and severity."""
        return [each for each in self.dashboard.audit.findings if self._has_task(each.task)]

    @cached_property
    def acknowledged(self) -> list[Finding]:
        """The task's acknowledged findings, of any rule and severity."""
        return [each for each in self.dashboard.audit.acknowledged if self._has_task(each.task)]

    @cached_property
    def findings(self) -> list[Finding]:
        """Those that the filter leaves, the most severe first."""
        in_state = self.open if self.filter.state == "open" else self.acknowledged
        return sorted((each for each in in_state if self._has_rule(each.rule)), key=_place)

    @cached_property
    def all_past(self) -> list[PastAcknowledgement]:
        """The task's acknowledgements of findings that are gone, of any rule and severity."""
        return [each for each in self.dashboard.audit.past_acknowledgements if self._has_task(each.task)]

    @cached_property
    def past(self) -> list[PastAcknowledgement]:
        return [each for each in self.all_past if self._has_rule(each.rule)]

    def following(self, after: str) -> str:
        """The address of what comes after this place, or of the first if there is none.

        After the last comes the first that still waits, and if nothing does, the queue.
        """
        place = _parse_place(after)
        stops = self._stops(place)
        if later := [path for at, path in stops if place is None or at > place]:
            return self.filter.link(later[0])
        if stops and self.filter.state == "open":
            return self.filter.link(stops[0][1], wrapped=True)
        return self.filter.link("/review", finished=True)

    def _stops(self, place: Place | None) -> list[tuple[Place, str]]:
        """A filter on one of the two lists keeps the way to that list, unless it begins in the other."""
        at_result = None if place is None else place[0] == _RESULTS_RANK
        wants_doubtful, stops = self.filter.results == "maybe", list[tuple[Place, str]]()
        if at_result or not self.filter.narrows_findings:
            positions = self.doubtful if wants_doubtful else [each.position for each in self.late]
            stops += (((_RESULTS_RANK, each, ""), f"/review/results/{each}") for each in positions)
        if at_result is False or self.filter.narrows_findings or not wants_doubtful:
            stops += ((_place(each), f"/review/findings/{each.finding}") for each in self.findings)
        return stops

    def _has_task(self, task: str) -> bool:
        return self._tasks is None or task in self._tasks

    def _has_rule(self, rule: str) -> bool:
        severity = self.dashboard.rules[rule].severity
        return self.filter.rule in ("", rule) and self.filter.severity in ("", severity)


def place_of(finding: Finding) -> str:
    """The finding's place, for an address. Its id would not do, since a verdict can end the finding."""
    rank, entry, name = _place(finding)
    return f"{entry}.{rank}.{name}"


def _place(finding: Finding) -> Place:
    return len(SEVERITIES) - SEVERITIES.index(finding.severity), finding.entries[0], finding.finding


def _parse_place(text: str) -> Place | None:
    """Read a result's position, or what `place_of` gave."""
    if not text:
        return None
    if not (found := _PLACE.fullmatch(text)):
        raise InvalidQuery(f"in the address, “after” must be a place in the queue, not “{text:.80}”")
    return int(found[2] or _RESULTS_RANK), int(found[1]), found[3] or ""
