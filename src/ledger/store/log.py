"""`Log`: appends, erasures, snapshots and transactions on one ledger's database.

The methods that write import what they need, so that a command that only reads loads no event models.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ledger.errors import InvalidEvent
from ledger.limits import MAX_EVIDENCE_BYTES
from ledger.store import cursors
from ledger.store.opening import open_database
from ledger.store.outcomes import Appended, ExpectedVersions
from ledger.store.outlines import Outlines
from ledger.store.snapshot import ReadSnapshot, Snapshot, evidence_digest

if TYPE_CHECKING:
    from ledger.events import Event, Evidence
    from ledger.redaction.filter import ContentFilter
    from ledger.store.erasing import Erasure
    from ledger.store.projects import ProjectIndex
    from ledger.store.transaction import Transaction


class Log:
    """The append-only log. Safe to share between threads, and to use on both sides of a fork."""

    projects: Collection[str] = ()
    """The only ones that it shows, if it is confined."""
    tasks: frozenset[str] | None = None
    """The tasks in those."""

    def __init__(self, home: Path, url: str | None = None) -> None:
        """Open the log, in PostgreSQL if there is a URL. Settings, key and cache stay in the folder."""
        self.home, self.url, self.outlines = home, url, Outlines()
        self._database = open_database(home, url)
        with self._database.reading():  # Refuse a newer format or a foreign file at once.
            pass
        if url:
            with suppress(OSError):  # To record, a service needs no folder.
                home.mkdir(mode=0o700, parents=True, exist_ok=True)

    @property
    def whole(self) -> Log:
        """This log without any confinement to projects, for the cache, which all readers share."""
        return self

    @cached_property
    def project_index(self) -> ProjectIndex:
        from ledger.store.projects import ProjectIndex

        return ProjectIndex()

    @property
    def name(self) -> str:
        """Where the log is, for messages."""
        return self._database.name if self.url else str(self.home)

    def append(
        self,
        events: Sequence[Event],
        *,
        writer: str,
        only_if: ExpectedVersions | None = None,
        compare_known: bool = True,
    ) -> list[Appended]:
        """Store all of the events durably, or none. An id that the log already has adds nothing.

        With `compare_known`, such an event must equal the stored one.
        """
        from ledger.store.appending import Appender, draft

        drafts = draft(events, self.content_filter())
        with self._database.writing() as connection:
            appender = Appender(connection)
            if only_if:
                appender.require(only_if)
            return appender.add_all(drafts, writer, compare_known=compare_known)

    def append_computed(self, compute: Callable[[Snapshot], Event], *, writer: str) -> Appended:
        """Append what is computed from the log, with nothing in between. Other writers wait meanwhile."""
        from ledger.store.appending import Appender, draft

        with self._database.writing() as connection:
            drafts = draft([compute(Snapshot(connection))], self.content_filter())
            return Appender(connection).add_all(drafts, writer)[0]

    def keep_evidence(self, content: bytes, *, task: str, writer: str) -> Evidence:
        """Store content durably, once however often it is given. An event says which task kept it.

        The digest is that of the redacted content. Where only structure is recorded, nothing is stored.
        """
        from ledger.events import Evidence, EvidenceKept
        from ledger.store.appending import Appender, draft
        from ledger.store.transaction import ADD_EVIDENCE

        content_filter = self.content_filter()
        if len(content) <= MAX_EVIDENCE_BYTES:  # Markers can make it longer, so the check comes after.
            content = content_filter.redactor.data(content)
        if len(content) > MAX_EVIDENCE_BYTES:
            raise InvalidEvent(f"the evidence is larger than the limit of {MAX_EVIDENCE_BYTES >> 20} MiB")
        kept = Evidence(digest=evidence_digest(content), size=len(content))
        if content_filter.structure_only:
            return kept
        drafts, data = (
            draft([EvidenceKept(task=task, evidence=kept)], content_filter),
            zlib.compress(content, 3),
        )
        with self._database.writing() as connection:
            connection.execute(ADD_EVIDENCE, (kept.digest, data))
            Appender(connection).add_all(drafts, writer)
        return kept

    def erase(self, erasure: Erasure) -> list[Appended]:
        """Empty payloads and record that, in one transaction. The text stays in the files until `scrub`."""
        from ledger.store import erasing
        from ledger.store.appending import Appender, draft

        drafts = draft(erasure.events, content_filter := self.content_filter())
        with self._database.writing() as connection:
            erasing.apply(connection, erasure)
            drafts += draft(list(erasing.apply_to_originals(connection, erasure)), content_filter)
            return Appender(connection).add_all(drafts, "recorder")

    def check_may_erase(self) -> None:
        self._database.check_may_scrub()

    def scrub(self) -> bool:
        return self._database.scrub()

    @property
    def exists(self) -> bool:
        return self._database.exists()

    def bytes_elsewhere(self) -> int:
        """What the log takes up outside the ledger's folder."""
        return self._database.bytes_elsewhere()

    def save_cursor(self, log: str, cursor: cursors.ImportCursor, ids: cursors.ImportedIds) -> None:
        with self._database.writing() as connection:
            cursors.save(connection, log, cursor, ids)

    def create(self) -> None:
        """Create the database if there is none. The first write does so too; reading never does."""
        with self._database.writing():
            pass

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        with self._database.reading() as connection:
            yield ReadSnapshot(connection)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """A write transaction, durable when the block ends. Other writers wait meanwhile."""
        from ledger.store.transaction import Transaction

        content_filter = self.content_filter()
        with self._database.writing() as connection:
            yield Transaction(connection, content_filter)

    def close(self) -> None:
        self._database.close()

    def content_filter(self) -> ContentFilter:
        """The redaction and structure-only rules of the current settings."""
        from ledger.config.settings import Settings

        return Settings.load(self.home).redaction.content_filter
