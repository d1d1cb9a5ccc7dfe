"""The tables. docs/reference/format.md describes them; a change here needs a new format version.

Only creating, copying and verifying a log import these: SQLModel takes longer to load than most commands run.
"""

from sqlalchemy import BigInteger, Index, Integer, MetaData, text
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from ledger.store.format import IS_ERASURE

# SQLite makes a primary key the row's own id, with no second index, only if its type is INTEGER.
_POSITION = BigInteger().with_variant(Integer(), "sqlite")

metadata = MetaData()


class _Table(SQLModel, registry=registry(metadata=metadata)):
    """The base of all tables. Its own metadata keeps them apart from an application's SQLModel tables."""


class Head(_Table, table=True):
    """The one row that says where the log ends."""

    format: int = Field(primary_key=True)
    size: int = Field(sa_type=BigInteger)
    frontier: bytes
    erasures: int
    """The number of erasures, by which other hosts notice that their caches are outdated."""


class Entry(_Table, table=True):
    """One entry. `canonical` is the hashed record; the other columns repeat parts of it for look-ups."""

    __table_args__ = (
        Index("entry_by_id", "id", unique=True),
        Index("entry_by_task", "task", "number", unique=True),
        Index("erasure_by_task", "task", sqlite_where=text(IS_ERASURE), postgresql_where=text(IS_ERASURE)),
    )

    position: int = Field(primary_key=True, sa_type=_POSITION)
    id: str
    task: str
    number: int = Field(sa_type=BigInteger)
    kind: str
    leaf: bytes
    canonical: bytes


class Payload(_Table, table=True):
    """An entry's content. Erasure empties `salt` and `data`, and leaves the row."""

    position: int = Field(primary_key=True, sa_type=_POSITION)
    salt: bytes
    compressed: bool
    data: bytes


class Subtree(_Table, table=True):
    """The hash of a complete subtree of the Merkle tree, stored to make proofs fast."""

    level: int = Field(primary_key=True)
    offset: int = Field(primary_key=True, sa_type=BigInteger)
    hash: bytes


class Task(_Table, table=True):
    """An index over the entries, to find a task by name and its family without a scan."""

    id: str = Field(primary_key=True)
    parent: str | None = Field(index=True)
    source_id: str | None = Field(index=True)


class Pseudonym(_Table, table=True):
    """The random id that stands for a person or a host in entries."""

    id: str = Field(primary_key=True)
    kind: str
    name: str | None = Field(index=True)


class Evidence(_Table, table=True):
    """Long output, compressed, under the digest of the original."""

    digest: str = Field(primary_key=True)
    data: bytes


class Original(_Table, table=True):
    """A chunk of a source's records, in zstd, at the position of its `original.kept`. Erasure deletes it."""

    position: int = Field(primary_key=True, sa_type=_POSITION)
    data: bytes


class Imported(_Table, table=True):
    """How a runtime's log stood at its last import, under a hash of its path."""

    log: str = Field(primary_key=True)
    stamp: str
    events: int
    troubles: int
    ids: bytes


class Token(_Table, table=True):
    """Who may use the server. Only a hash of the secret is kept. Times are formatted as in entries."""

    name: str = Field(primary_key=True)
    digest: str = Field(unique=True)
    right: str
    created: str
    revoked: str | None
    last_contact: str | None
    projects: str | None
    """A JSON array, if it is for some projects only."""


class Span(_Table, table=True):
    """The structure of each span that was resolved, for those that arrive after it."""

    __table_args__ = ({"sqlite_with_rowid": False},)

    trace_id: bytes = Field(primary_key=True)
    span_id: bytes = Field(primary_key=True)
    parent_id: bytes | None
    role: str
    started: int = Field(sa_type=BigInteger)
    ended: int = Field(sa_type=BigInteger)
    marks: str | None


class Pending(_Table, table=True):
    """What was read from a span that waits for an ancestor. Erasure sets `content` to null."""

    trace_id: str = Field(primary_key=True)
    span_id: str = Field(primary_key=True)
    version: int = Field(primary_key=True)
    writer: str
    received: str
    outline: str
    facts: str
    content: str | None
