"""Small things that tests of the log share."""

import hashlib

from ledger.events import TaskRevised


def revised(task="a", **fields):
    return TaskRevised(task=task, **{"instructions": "A secret plan."} | fields)


def records(log):
    with log.snapshot() as snapshot:
        return list(snapshot.records())


def of_kind(ledger, kind):
    return [record.fields for record in records(ledger._log) if record.kind == kind]


def naive_root(leaves):
    if len(leaves) <= 1:
        return leaves[0] if leaves else hashlib.sha256().digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + naive_root(leaves[:split]) + naive_root(leaves[split:])).digest()
