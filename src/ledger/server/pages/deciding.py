"""Records a form's decision on one finding or many: once, and only on what the reviewer was shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus

from ledger.audit.acknowledgements import AboutFinding, decision_event
from ledger.chain.engine import Engine
from ledger.errors import InvalidEvent
from ledger.events import Event
from ledger.events.administration import DECISION_KINDS
from ledger.readmodel.decisions import Decision, decisions_on
from ledger.readmodel.model import read
from ledger.render.text import counted
from ledger.retry import retrying
from ledger.server.pages.dashboard import dashboard
from ledger.server.pages.decision_forms import signed_reason
from ledger.server.pages.request_context import Fields
from ledger.server.refusals import Refusal
from ledger.store import ConcurrencyConflict, ExpectedVersions, Log
from ledger.store.repeats import repeats

_ACTIONS = ("acknowledge", "correct", "reopen")


@dataclass(frozen=True)
class Recorded:
    """Where a decision is in the log."""

    first: int
    last: int
    again: bool
    """Whether it was there already."""


def decide(
    log: Log, engine: Engine, findings: Sequence[str], action: str, form: Fields, writer: str
) -> Recorded:
    """Record the decision on all of these findings, or on none."""
    if action not in _ACTIONS:
        raise InvalidEvent("choose whether to correct the acknowledgement or to reopen the finding")
    return retrying(ConcurrencyConflict)(_attempt, log, engine, findings, action, form, writer)


def _attempt(
    log: Log, engine: Engine, findings: Sequence[str], action: str, form: Fields, writer: str
) -> Recorded:
    reason, person = signed_reason(form)
    current = dashboard(log, engine)
    history = read(log, engine, partial(decisions_on, findings=findings))
    last = {each.finding: each for each in history if not each.retracted}
    still_open = {each.finding: each for each in current.audit.findings}
    known: dict[str, AboutFinding] = {**last, **still_open}
    events = {
        name: decision_event(known[name], reason=reason, person=person, reopen=action == "reopen")
        for name in findings
        if name in known
    }
    repeated = _repeated(log, events, last, writer)
    new = [name for name in findings if name not in repeated]
    if not new:
        return Recorded(min(repeated.values()), max(repeated.values()), again=True)

    seen = _size_seen(form, current.size)
    changed = [
        name
        for name in new
        if not (name in still_open if action == "acknowledge" else _is_acknowledged(last.get(name)))
        or (name in last and last[name].position >= seen)
    ]
    if changed:
        raise Refusal(HTTPStatus.CONFLICT, _conflict(changed, len(findings), last.get(changed[0]), seen))
    unchanged = _no_decision_since(log, current.size, {events[name].task for name in new})
    appended = log.append([events[name] for name in new], writer=writer, only_if=unchanged)
    return Recorded(appended[0].position, appended[-1].position, again=False)


def _repeated(log: Log, events: dict[str, Event], last: dict[str, Decision], writer: str) -> dict[str, int]:
    """The findings whose last decision is this very one, each with its position."""
    content_filter = log.content_filter()
    with log.snapshot() as snapshot:
        records = snapshot.at_each(each.position for each in last.values())
    return {
        name: each.position
        for name, each in last.items()
        if repeats(events[name], writer, records[each.position], content_filter)
    }


def _is_acknowledged(last: Decision | None) -> bool:
    return last is not None and last.outcome != "reopened"


def _size_seen(form: Fields, size_now: int) -> int:
    """How many entries the log had when the form's page was made."""
    try:
        return int(form.get("seen", size_now))
    except ValueError:
        raise InvalidEvent("the form is not as its page gave it. Send it again from here") from None


def _conflict(changed: list[str], total: int, last: Decision | None, seen: int) -> str:
    if total > 1:
        return f"{len(changed):,} of the {counted(total, 'finding')} changed while you were reading"
    if last and (last.position >= seen or last.outcome != "reopened"):
        what = "its acknowledgement" if last.outcome == "corrected" else "this finding"
        return f"somebody {last.outcome} {what} while you were reading"
    return "this finding is no longer as your page showed it"


def _no_decision_since(log: Log, size: int, tasks: set[str]) -> ExpectedVersions:
    """The condition that nobody has decided on these tasks' findings since the log had this size."""
    with log.snapshot() as snapshot:
        numbers = {task: snapshot.last_number(task) for task in tasks}
        for record in snapshot.records(size):
            if record.task in numbers:
                numbers[record.task] = min(numbers[record.task], record.number - 1)
    return ExpectedVersions(numbers, (*DECISION_KINDS, "event.retracted"))
