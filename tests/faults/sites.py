"""A ledger for a fault to happen to, and what must hold of it afterwards."""

from collections import defaultdict
from contextlib import closing, suppress

import duckdb

from faults.processes import Process, command
from faults.work import batch
from ledger import Ledger
from ledger.chain import duck, segments
from ledger.integrity.verification import verify
from ledger.store import Log
from support.command import Command
from support.events import append, as_lines, told
from support.logs import records
from support.postgres import execute
from support.waiting import eventually

PRIVATE = "Zebulon-4711"
PRIVATE_ENTRIES = 100
ERASE = ("erase", "--matching", PRIVATE, "--reason", "On request.", "--by", "officer", "--yes")

_OTHER_CLIENTS = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend' AND pid != pg_backend_pid()
"""


class Site:
    def __init__(self, folder, url, postgres):
        self.folder, self.home, self.url, self.postgres = folder, folder / "home", url, postgres
        if url:
            execute(url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        self.environment = Command(self.home, folder, self.url).environment
        self.acknowledged = set()

    def fill(self, batches=10):
        """With batches that must stay, and among them text to erase."""
        names = [f"batch-early-{number}" for number in range(batches)]
        private = [told("private", f"Call {PRIVATE}.") for _ in range(PRIVATE_ENTRIES // batches)]
        with self.open() as ledger:
            append(ledger, *(event for name in names for event in (*batch(name), *private)))
        self.acknowledged.update(names)
        return self

    def open(self):
        return Ledger.open(self.home, url=self.url)

    def log(self):
        return closing(Log(self.home, self.url))

    def run(self, *arguments, **options):
        return Process(self, command, *arguments, **options).wait()

    def succeed(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.status == 0, done.stderr
        return done

    def file_of(self, *names):
        path = self.folder / "events.jsonl"
        path.write_text(as_lines(event for name in names for event in batch(name)))
        return path

    def settle(self):
        """PostgreSQL may still be carrying out the last statement of a client that is dead."""
        if self.url:
            eventually(lambda: not execute(self.url, _OTHER_CLIENTS))

    def records(self):
        with self.log() as log:
            return records(log)

    def check(self):
        """Returns the batches that are stored, though nobody was told so."""
        stored = defaultdict(list)
        for record in self.records():
            if (task := record.entry["task"]).startswith("batch-"):
                stored[task].append((record.entry["id"], record.content.get("instructions")))
        assert not self.acknowledged - stored.keys(), "acknowledged batches are lost"
        for name, events in stored.items():
            assert events == [(each["id"], each["instructions"]) for each in batch(name)], "half a batch"
        assert not self.verify().first_damage, "verify finds damage"
        return stored.keys() - self.acknowledged

    def verify(self):
        return verify(self.home, url=self.url)

    def check_writable(self):
        with self.open() as ledger:
            append(ledger, *batch("batch-afterwards"))
        self.acknowledged.add("batch-afterwards")

    def cached(self):
        """Every row as a question about the whole log sees it. This builds the cache."""
        with self.log() as log, closing(duck.connect()) as connection:
            sources = [f"FROM '{segment}'" for segment in segments.load(log, connection)]
            rows = " UNION ALL ".join([*sources, "FROM events"])
            return connection.execute(f"SELECT id, instructions FROM ({rows}) ORDER BY position").fetchall()

    def check_cache(self):
        expected = [(record.entry["id"], record.content.get("instructions")) for record in self.records()]
        assert self.cached() == expected, "the cache gives other rows than the log"

    def check_model(self):
        """This builds the read model."""
        first = {}
        for record in self.records():
            if record.kind == "task.revised":
                first.setdefault(record.task, record.instructions)
        with self.open() as ledger:
            assert {task.task: task.instructions for task in ledger.tasks()} == first
            assert {task: ledger.trace(task).revisions[0].instructions for task in first} == first

    def import_all(self, logs):
        """Returns what the import has stored, without what differs from one import to the next."""
        with self.open() as ledger:
            assert not ledger.import_logs(logs).problems
        return self.imported()

    def imported(self):
        def lasting(fields):
            circumstances = {"recorded", "commitment"}
            circumstances |= {"id", "read_at"} if fields["kind"] == "original.kept" else set()
            return {name: value for name, value in fields.items() if name not in circumstances}

        return [
            lasting(record.fields)
            for record in self.records()
            if record.entry["writer"].startswith("import:")
        ]

    def complete_erasure(self):
        """As the manual says to. Returns how far the erasure had come."""
        report = self.verify()
        assert not report.first_damage, "verify finds damage"
        left, is_unfinished = self.private_entries(), report.erasure_unfinished
        assert left in (0, PRIVATE_ENTRIES), "half an erasure"
        if is_unfinished:
            finishing = self.run("erase", "--finish")
            assert finishing.status == (2 if left else 0), f"{left} entries are left: {finishing.stdout}"
            assert ("erased nothing" in finishing.complaint) == bool(left)
        if left:
            self.succeed(*ERASE)
        assert not self.private_entries() and not self.files_with_private_text(), "erased text is in a file"
        if is_unfinished:
            return "begun, not recorded" if left else "recorded, files not clean"
        return "not begun" if left else "complete"

    def private_entries(self):
        return sum(PRIVATE in str(record.content) for record in self.records())

    def files_with_private_text(self):
        """Of PostgreSQL, only the tables' files: an erasure does not reach its write-ahead log."""
        files = [path for path in self.home.rglob("*") if path.is_file()]
        if self.url:
            execute(self.url, "CHECKPOINT")
            ((oid,),) = execute(self.url, "SELECT oid FROM pg_database WHERE datname = current_database()")
            files += self.postgres.folder.glob(f"data/base/{oid}/[0-9]*")  # Other files come and go.
        return [path for path in files if _may_hold_private_text(path)]


def _may_hold_private_text(path):
    # Most of a read model is compressed, but not the first instructions of a task.
    if path.parent.name != "cache" or path.name.startswith("model-"):
        return PRIVATE.encode() in path.read_bytes()
    with suppress(duckdb.Error), duckdb.connect() as connection:
        return PRIVATE in str(connection.execute("FROM read_parquet(?)", [str(path)]).fetchall())
    return True  # Half a segment is compressed too, so it could hold anything.
