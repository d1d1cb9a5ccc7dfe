"""The items of a reply. Their size is bounded, and text from the log appears only under `recorded`."""

from collections.abc import Iterator

from ledger.analytics.search import Hit
from ledger.chain.model import Answer, Call, Link, Reconciliation, Revision, Trace, Withdrawal
from ledger.chain.summary import Identity
from ledger.chain.trace import active_at
from ledger.chain.turns import Arrival, Delegation, Turn
from ledger.incidents.file_calls import FileCall
from ledger.mcp.replies import Item, recorded
from ledger.render import phrases
from ledger.render.statuses import status
from ledger.render.text import short_id

_LINKS = 3
_MESSAGES = 3


def task(traced: Trace) -> Item:
    stated = traced.authority
    authority = stated.declared if stated.effective_position is None else stated.effective
    return {
        "task": short_id(traced.task),
        "parent": traced.parent and short_id(traced.parent),
        "status": status(traced.status, active_at(traced)),
        "started_at": traced.started_at,
        "turns": len(traced.revisions),
        "context": traced.context.choice,
        "answers_that_need_a_verdict": sum(
            each.needs_verdict for _, member in traced.walk() for each in member.results
        ),
    } | recorded(
        {"agent": traced.agent, "title": traced.title, "project": traced.project},
        authority=authority.model_dump_json(exclude_none=True),
        warnings=" ".join(traced.warnings) or None,
    )


def instruction_above(owner: str, revision: Revision) -> Item:
    return {"type": "instruction_above", "task": short_id(owner)} | _instruction(revision.number, revision)


def turn(given: Turn, owner: Identity) -> Iterator[Item]:
    """A turn's instruction, and then what happened under it."""
    yield {"type": "instruction", "time": given.time} | _instruction(given.revision, given)
    for step in given.steps():
        if isinstance(step, Call):
            yield _call(step, owner)
        elif isinstance(step, Delegation):
            yield _child(step)
        elif isinstance(step, Arrival):
            yield {"type": "answer_from_below", "asked_in_turn": step.asked_under} | answer(step.result)
        else:
            yield {"type": "answer"} | answer(step)


def answer(given: Answer) -> Item:
    """An answer. If it may be late, also what it was asked under and what was said since."""
    own = given.chain[0]
    item: Item = {
        "result": f"#{given.position}",
        "task": short_id(own.task),
        "complete": given.complete,
        "delivered": given.delivered,
        "late": given.late,
    } | recorded({"agent": own.agent}, text=given.text)
    if given.late is not False:
        causes = [link for link in reversed(given.chain) if link.late is not False]
        item |= {"needs_verdict": given.needs_verdict, "changes": list(map(_change, causes[:_LINKS]))}
        item |= _left_out("changes", len(causes) - _LINKS)
    if given.reconciliation:
        item["verdict"] = _verdict(given.reconciliation)
    if given.disregarded_verdict:
        item["disregarded_verdict"] = _verdict(given.disregarded_verdict)
    return item


def hit(found: Hit) -> Item:
    return {
        "task": short_id(found.task),
        "found_in": found.found_in,
        "position": found.position,
        "time": found.time,
    } | recorded({"agent": found.agent, "tool": found.tool}, snippet=found.snippet)


def file_call(call: FileCall) -> Item:
    # Of a long chain, the top and the task that wrote say most.
    chain = call.chain if len(call.chain) <= _LINKS else [*call.chain[: _LINKS - 1], call.chain[-1]]
    instructions = [
        {"task": short_id(each.task), "turn": each.revision, "position": each.position}
        | recorded({"agent": each.agent}, instructions=each.instructions)
        | _mark(each.withdrawn)
        for each in chain
    ]
    return (
        {
            "wrote": call.wrote,
            "basis": call.basis,
            "task": short_id(call.task),
            "position": call.position,
            "time": call.time,
            "outcome": call.outcome,
        }
        | recorded({"tool": call.tool}, **{"file": call.file} if call.file else {"mention": call.mention})
        | {"under": instructions}
        | _left_out("under", len(call.chain) - _LINKS)
    )


def _instruction(number: int | None, given: Revision | Turn) -> Item:
    return (
        {"turn": number, "position": given.position, "author": given.author}
        | recorded(instructions=given.instructions)
        | _withdrawn(given.withdrawn)
    )


def _withdrawn(given: Withdrawal | None) -> Item:
    if given is None:
        return {}
    return {"withdrawn": {"position": given.position} | recorded({"by": given.person}, reason=given.reason)}


def _mark(given: Withdrawal | None) -> Item:
    """A withdrawal without its text, where an item has many instructions."""
    return {"withdrawn": {"position": given.position}} if given else {}


def _call(call: Call, owner: Identity) -> Item:
    positions = {"position": call.position, "returned_position": call.returned_position}
    return {"type": "call", "outcome": call.outcome, **positions} | recorded(
        {"tool": call.tool, "about": phrases.call_gist(call, owner)}
    )


def _child(child: Delegation) -> Item:
    told = child.revisions[0] if child.revisions else None
    return {
        "type": "child",
        "task": short_id(child.task),
        "status": status(child.status, child.active_at),
        "position": told.position if told else child.position,
        "answers": len(child.results),
    } | recorded(
        {"agent": child.agent, "purpose": child.purpose}, instructions=told.instructions if told else None
    )


def _change(link: Link) -> Item:
    """The newest messages count most, and an "ok" least."""
    said = [each for each in link.since if each.substantive] or link.since
    shown = said[-_MESSAGES:]
    return {
        "task": short_id(link.task),
        "asked_under": {"turn": link.revision, "position": link.position}
        | recorded(instructions=link.instructions)
        | _mark(link.withdrawn),
        "said_since": [
            {"turn": each.number, "position": each.position, "author": each.author}
            | recorded(instructions=each.instructions)
            | _mark(each.withdrawn)
            for each in shown
        ],
    } | _left_out("said_since", len(link.since) - len(shown))


def _verdict(given: Reconciliation) -> Item:
    return {
        "verdict": given.verdict,
        "author": given.author,
        "authenticated": given.authenticated,
        "against_turn": given.revision,
        "outdated": given.outdated,
        "position": given.position,
    } | recorded(reason=given.reason)


def _left_out(key: str, count: int) -> Item:
    return {f"{key}_left_out": count} if count > 0 else {}
