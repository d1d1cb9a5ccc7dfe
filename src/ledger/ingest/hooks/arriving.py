"""Finds the answers that are reaching a parent right now, and what to tell it about them."""

import hashlib
import time
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace

from ledger.chain.engine import Engine
from ledger.chain.model import Answer, Trace
from ledger.chain.names import find_task
from ledger.chain.parts import trace_towards
from ledger.config.environment import ledger_url
from ledger.config.hook_files import HookFiles
from ledger.config.policy import Policy
from ledger.ingest.hooks.firing import Firing
from ledger.ingest.hooks.notes import note_on, note_on_unlinked
from ledger.ingest.logs.importing import Options, import_logs
from ledger.sources.hooks import Arrival
from ledger.store import Log, Snapshot

# A hook can fire a moment before the child's last line is written.
_POLL_DELAYS = (0, 0.2, 0.6)


def notes_for(firing: Firing, arrival: Arrival, answered: Collection[str]) -> list[str]:
    """The notes on late answers that reach the parent now. `answered` names children that just finished."""
    policy = Policy.load(firing.home)
    # As the log will have them. The note's hash is stored, and must not confirm a guess at a secret.
    redact = firing.settings.redaction.content_filter.redactor.text
    arrival = replace(arrival, said=tuple(text and redact(text) for text in arrival.said))
    senders = frozenset(answered) if arrival.senders is None else arrival.senders
    with closing(Log(firing.home, ledger_url())) as log, closing(Engine()) as engine:
        for seconds in _POLL_DELAYS:
            time.sleep(seconds)
            logs = firing.logs()
            if not logs or import_logs(log, logs, Options(repeat_errors=False, events_only=True)).excluded:
                return []
            recipient = _trace_of_recipient(log, engine, arrival, senders, policy)
            finished = [
                task for _, task in recipient.walk() if task.source_id in senders and task.status != "running"
            ]
            if len(finished) == len(senders):
                break
    arriving = {answer.result: answer for task in finished for answer in _latest_answer(task)}
    if arrival.senders is None:
        waiting = (
            answer for child in recipient.children for answer in child.results if answer.delivered is False
        )
        arriving |= {answer.result: answer for answer in waiting}
    notes = {
        result: note
        for result, answer in arriving.items()
        if (note := note_on(answer, recipient, _messages_before(answer, arrival), policy))
    }
    if (child := arrival.unlinked) and (note := note_on_unlinked(child, recipient, arrival.said, policy)):
        notes[child.call] = note
    return _not_given_yet(notes, firing, recipient)


def _trace_of_recipient(
    log: Log, engine: Engine, arrival: Arrival, senders: Collection[str], policy: Policy
) -> Trace:
    """The recipient's trace, as far as it concerns the answers that may be arriving."""
    with log.snapshot() as snapshot:
        recipient = find_task(snapshot, arrival.recipient)
        children = [
            task
            for sender in sorted(senders)
            for task, source_id in snapshot.tasks_beginning(sender).items()
            if source_id == sender and recipient in snapshot.ancestors(task)
        ]
        children += _undelivered(snapshot, recipient) if arrival.senders is None else ()
        call = arrival.unlinked.call if arrival.unlinked else None
        return trace_towards(log, snapshot, engine, recipient, children, call, policy)


def _undelivered(log: Snapshot, recipient: str) -> list[str]:
    """The children with a result of which the recipient has no delivery."""
    delivered = {record.entry["result"] for record in log.standing([recipient], "result.delivered")}
    return sorted(
        {each.task for each in log.results_of_children(recipient) if each.event_id not in delivered}
    )


def _not_given_yet(notes: dict[str, str], firing: Firing, recipient: Trace) -> list[str]:
    """The notes that no hook has printed yet. One answer can pass several hooks."""
    files = HookFiles(str(firing.home))
    files.sweep()
    return [
        note
        for result, note in notes.items()
        if files.claim_note(recipient.task, hashlib.sha256(f"{result} {note}".encode()).hexdigest())
    ]


def _latest_answer(task: Trace) -> tuple[Answer, ...]:
    """The task's last answer, if it completed. After a failed turn, the earlier answer is not new."""
    return task.results[-1:] if task.status == "completed" else ()


def _messages_before(answer: Answer, arrival: Arrival) -> list[str]:
    """The human's new messages, not yet in the log, that precede an undelivered answer."""
    in_log = [revision.instructions for revision in answer.chain[-1].since[-1:]]
    return [] if answer.delivered else [text for text in arrival.said if text not in in_log]
