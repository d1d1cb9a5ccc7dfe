"""The numbers of a report. Each is defined, with its caption, in queries/report/."""

from dataclasses import dataclass
from datetime import datetime

from ledger.chain.queries import queries_in, query
from ledger.chain.warehouse import Warehouse


@dataclass(frozen=True)
class Figure:
    """One number in a report, with its caption."""

    name: str
    caption: str
    value: int
    total: int | None
    """The whole that it is a part of."""


@dataclass(frozen=True)
class Source:
    """How much one runtime on one host recorded, and when."""

    runtime: str | None
    host: str | None
    tasks: int
    entries: int
    first: datetime | None
    last: datetime | None


@dataclass(frozen=True)
class Interval:
    """One bar of the chart of delegations over time."""

    start: datetime
    delegations: int


def measure(warehouse: Warehouse) -> tuple[dict[str, Figure], list[Source], list[Interval]]:
    warehouse.connection.execute(query("report/scope"))
    figures = (Figure(**row) for sql in queries_in("report/figures").values() for row in warehouse.rows(sql))
    return (
        {figure.name: figure for figure in figures},
        [Source(**row) for row in warehouse.rows(query("report/sources"))],
        [Interval(**row) for row in warehouse.rows(query("report/activity"))],
    )
