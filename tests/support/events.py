"""Writes events the way a program in another language would."""

import io
import json


def as_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def append(ledger, *events):
    return ledger.append(io.BytesIO(as_lines(events).encode()))


def event(kind, task, **fields):
    return {"kind": kind, "task": task, **fields}


def told(task, instructions="Work.", **fields):
    return event("task.revised", task, instructions=instructions, **fields)


def delegation(parent, child):
    return [event("task.spawned", parent, child=child, agent=child), told(child, f"Be {child}.")]


def answered(task, result="r", **fields):
    return event("result.returned", task, **{"id": result, "text": "Done."} | fields)


def saw(task, result="r", **fields):
    return event("result.delivered", task, result=result, **fields)


def at(second):
    return f"2026-01-01T00:00:{second:02}Z"


def late_answer(child):
    """A family of its own, in which the instructions change before the child answers."""
    lead, result = f"lead-of-{child}", f"answer-of-{child}"
    change = told(lead, "Use CHF.")
    return [told(lead), *delegation(lead, child), change, answered(child, result), saw(lead, result)]
