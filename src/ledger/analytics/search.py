"""Finds the task from a phrase in its instructions, calls or answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ledger.chain.queries import query
from ledger.chain.warehouse import Warehouse
from ledger.errors import InvalidQuery


@dataclass(frozen=True, kw_only=True)
class Hit:
    """An entry that contains the text, with the passage around it."""

    task: str
    agent: str | None
    found_in: Literal["instructions", "call", "answer"]
    tool: str | None
    position: int
    time: datetime | None
    snippet: str


@dataclass(frozen=True)
class Search:
    """The result of a search."""

    total: int
    hits: list[Hit]
    """The newest, up to the limit."""


def search(warehouse: Warehouse, text: str, limit: int | None = None) -> Search:
    if not text:
        raise InvalidQuery("give some text to search for")
    warehouse.connection.execute(query("schema/argument_texts"))
    rows = warehouse.rows(query("questions/search"), {"text": text, "limit": limit})
    totals = [row.pop("total") for row in rows]
    return Search(max(totals, default=0), [Hit(**row) for row in rows])
