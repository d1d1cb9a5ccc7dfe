"""A ledger with something in every table, and the means of somebody who can write its files."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event

from ledger.integrity import erasure
from ledger.integrity.selecting import ByText
from ledger.proofs.merkle import Frontier, hash_leaf
from ledger.store.format import LOWEST_STORED_LEVEL
from support.events import append, event, told

SIZE = 600
EVIDENCE, LONG, ERASED, ERASURE = 3, 5, 6, 7
"""Positions. From 8 on, the entries are revisions of the task `filler`."""


def erase(ledger, text):
    return erasure.erase(
        ledger._log, lambda log: ByText(log, text), with_copies=False, reason="On request.", person=None
    )


def fill(ledger):
    append(
        ledger,
        event("task.started", "lead", agent="lead", person="first-user", source_id="session-1"),
        event("task.spawned", "lead", child="child"),
        event("task.started", "child", agent="child", parent="lead", person="second-user"),
    )
    for content in (b"First exhibit.", b"Second exhibit."):
        ledger._log.keep_evidence(content, task="child", writer="recorder")
    append(ledger, told("lead", "Long. " * 1000), told("child", "A secret.", id="secret"))
    assert erase(ledger, "A secret.").recorded_at == [ERASURE]
    append(ledger, *(told("filler", f"Step {step}.") for step in range(ERASURE + 1, SIZE)))


@contextmanager
def unguarded(home):
    """The triggers are put back afterwards, so that they do not give the change away."""
    with closing(sqlite3.connect(home / "ledger.db", isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.create_function("leaf_of", 1, hash_leaf)
        triggers = database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
        for name, _ in triggers:
            database.execute(f"DROP TRIGGER {name}")
        yield database
        for _, definition in triggers:
            database.execute(definition)


def tamper(home, script):
    with unguarded(home) as database:
        database.executescript(script)


def rewriting(position, old, new):
    """SQL that edits an entry and gives it a matching hash."""
    return f"""
        UPDATE entry SET canonical = CAST(replace(CAST(canonical AS TEXT), '{old}', '{new}') AS BLOB)
        WHERE position = {position};
        UPDATE entry SET leaf = leaf_of(canonical) WHERE position = {position};
    """


def cutting(size):
    return f"DELETE FROM entry WHERE position >= {size}; DELETE FROM payload WHERE position >= {size};"


def rebuild(home, script):
    """Tamper, and make the whole tree agree."""
    with unguarded(home) as database:
        database.executescript(f"{script}; DELETE FROM subtree")
        tree = Frontier()
        for (leaf,) in database.execute("SELECT leaf FROM entry ORDER BY position").fetchall():
            stored = [subtree for subtree in tree.add(leaf) if subtree.level >= LOWEST_STORED_LEVEL]
            database.executemany("INSERT INTO subtree VALUES (?, ?, ?)", stored)
        database.execute("UPDATE head SET size = ?, frontier = ?", (tree.size, b"".join(tree.hashes)))


def found(report):
    """The check, the kind and the position of the first damage."""
    damage = report.first_damage
    return damage and (damage.check, damage.damage, damage.position)


@contextmanager
def meanwhile(*chores):
    """Repeats each in its own thread, and tells whether all still run. What one raises fails the test."""
    ended = Event()

    def repeat(chore):
        chore()
        while not ended.wait(0.01):
            chore()

    with ThreadPoolExecutor(len(chores)) as pool:
        running = [pool.submit(repeat, chore) for chore in chores]
        try:
            yield lambda: not any(each.done() for each in running)
        finally:
            ended.set()
        for each in running:
            each.result()
