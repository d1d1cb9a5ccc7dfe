"""Ids of 128 bits, in hex. An event's id begins like its task's, which keeps the id index local."""

import hashlib
import json
import os
import time

_LENGTH = 32
_PREFIX = 8
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def new_task_id() -> str:
    return os.urandom(_LENGTH // 2).hex()


def new_event_id(task: str) -> str:
    """An id that grows with the time, since a batch of random ones is scattered over the index."""
    return f"{task[:_PREFIX]}{time.time_ns() >> 20:011x}{os.urandom(7).hex()[1:]}"


def task_id(runtime: str, *scope: str) -> str:
    """Derive a task's id from the runtime's own, so that every import finds the same task."""
    return digest([runtime, *scope])


def event_id(task: str, kind: str, *record: str | int) -> str:
    """Derive an event's id from the runtime's ids for its record. Files and lines move; these do not."""
    return task[:_PREFIX] + digest([task, kind, *record])[_PREFIX:]


def retraction_id(task: str, event: str) -> str:
    """The id with which an import retracts an event, so that it does so only once."""
    return event_id(task, "event.retracted", event)


def supersession_id(task: str, event: str) -> str:
    """The id of the retraction with which a later span overturns a conclusion. It leaves no gap."""
    return event_id(task, "event.retracted", event, "superseded")


def correction_id(task: str, event: str, edition: int) -> str:
    """The id of the entry in which an edition of a reader corrects an event."""
    return event_id(task, "correction", event, edition)


def digest(value: object) -> str:
    """Hash a JSON value to 128 bits. Stored ids rest on this exact encoding, so it never changes."""
    encoded = _ENCODER.encode(value)
    return hashlib.sha256(encoded.encode()).hexdigest()[:_LENGTH]
