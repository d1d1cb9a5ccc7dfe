"""Receiving, accepting and reconciling a result, each retried if the instructions change meanwhile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from ledger.chain.acceptance import AcceptanceState, CurrentLink
from ledger.errors import LateResult, ResultRefused
from ledger.events import Envelope, Event, ResultDelivered
from ledger.events.parsing import validating
from ledger.retry import retrying
from ledger.sdk.backend import Backend
from ledger.store import ConcurrencyConflict

_QUOTED_CHARACTERS = 200


@dataclass(frozen=True)
class Result:
    """What a task returned. Between processes, its `id` can stand in for it."""

    id: str
    task: str
    text: str
    envelope: Envelope | None
    complete: bool


def name_of(result: Result | str | int) -> str:
    return result.id if isinstance(result, Result) else f"#{result}" if isinstance(result, int) else result


def decide(
    backend: Backend, result: Result | str | int, decision: Callable[[AcceptanceState], Sequence[Event]]
) -> AcceptanceState:
    """Append what `decision` makes of the result's state. If a revision comes in between, decide again."""

    def attempt() -> AcceptanceState:
        now = backend.acceptance_state(name_of(result))
        with validating():
            events = decision(now)
        backend.append(events, now.holds_while)
        return now

    return retrying(ConcurrencyConflict)(attempt)


def delivery(now: AcceptanceState, recipient: str, time: datetime) -> list[Event]:
    """The event that says the recipient has seen the result, unless the log says so already."""
    if any(link.task == recipient and link.delivered for link in now.links):
        return []
    return [ResultDelivered(**now.judged_by(recipient), time=time)]


def require_above(now: AcceptanceState, task: str) -> None:
    if task not in (link.task for link in now.links[1:]):
        raise ResultRefused(
            f"this result comes from task {now.links[0].task}, which is not below task {task}"
        )


def objection(now: AcceptanceState, *, as_partial: bool) -> ResultRefused | None:
    """Why the result cannot be accepted now, if there is a reason."""
    if changed := [link for link in now.links if link.unreconciled]:
        return LateResult(f"{_explain_late(now.links[0], changed)}\n{_remedy(now)}")
    if now.lacks_revisions:
        return ResultRefused(
            f"instructions in this result's chain were dropped, so it may be late. {_remedy(now)}"
        )
    if now.verdict not in (None, "applicable"):
        return ResultRefused(
            f"the verdict on this result is {now.verdict!r}; only an applicable one can be accepted"
        )
    if now.complete is False and not as_partial:
        return ResultRefused("this result is partial; to keep it as such, accept it with as_partial=True")
    return None


def _explain_late(own: CurrentLink, changed: list[CurrentLink]) -> str:
    lines = [f"the result of {own.agent or own.task} is late."]
    for link in changed:
        asked = f"{link.agent or link.task}'s revision {link.revision or '(unknown)'}"
        lines.append(f"  Asked under {asked}: {_quote(link.instructions)}")
        lines.append(f"  In force now is revision {link.newest}: {_quote(link.newest_instructions)}")
    return "\n".join(lines)


def _remedy(now: AcceptanceState) -> str:
    if now.needs_human:
        return "The policy requires a person's verdict before you accept it. An agent's does not count."
    return "Give it a verdict with reconcile() before you accept it."


def _quote(instructions: str | None) -> str:
    if instructions is None:
        return "(not readable)"
    cut = len(instructions) > _QUOTED_CHARACTERS
    return repr(instructions[:_QUOTED_CHARACTERS] + "…" * cut)
