"""Checks the data that is derived from the entries: the task index, the pseudonyms and the schema."""

from ledger.integrity.damage import Damage
from ledger.store.erasing import pseudonyms_of
from ledger.store.inspection import Inspection


def tasks(log: Inspection) -> str:
    for task, is_expected, is_stored in log.misindexed_tasks():
        if not is_stored:
            raise Damage("missing", f"the index of tasks lacks {task!r:.100}")
        if not is_expected:
            raise Damage("extra", f"the index of tasks has {task!r:.100}, which no entry names")
        raise Damage("altered", f"the index of tasks differs from the entries for {task!r:.100}")
    return f"{log.count('task'):,} indexed, each with the parent that the entries give"


def pseudonyms(log: Inspection) -> str:
    stored = {pseudonym: (kind, name) for pseudonym, kind, name in log.rows("pseudonym", "id, kind, name")}
    expected: dict[str, tuple[str, str | None]] = {}
    for record in log.records_with(b'_id":'):
        at = record.position
        for kind in ("person", "host"):
            if (pseudonym := record.entry.get(f"{kind}_id")) is None:
                continue
            if pseudonym not in stored:
                raise Damage("missing", f"the pseudonym for the {kind} of entry {at} is gone", at)
            expected.setdefault(pseudonym, (kind, None))
            if pseudonym in pseudonyms_of(record):
                expected[pseudonym] = kind, record.content[kind]
                if stored[pseudonym] != expected[pseudonym]:
                    raise Damage("altered", f"the pseudonym for the {kind} of entry {at} names another", at)
    for pseudonym, row in stored.items():
        if row != expected.get(pseudonym):
            raise Damage("extra", f"no payload holds the name of pseudonym {pseudonym!r:.100}")
    return f"{len(stored):,} stored, each with the name that the payloads give"


def database(log: Inspection) -> str:
    for fault in log.file_faults():
        raise Damage("altered", f"the database reports: {' '.join(fault.split())}")
    if names := log.altered_definitions():
        raise Damage("altered", f"the schema differs from the format's in {', '.join(names):.200}")
    return "its pages, indexes, schema and triggers are in order"
