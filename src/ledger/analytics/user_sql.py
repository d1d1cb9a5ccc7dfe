"""Runs a user's SQL. DuckDB formats each value as text, so no type needs a Python library."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

import duckdb
from duckdb.sqltypes import DuckDBPyType

from ledger.analytics.costs import define_costs
from ledger.audit.findings import run_rules
from ledger.chain import duck
from ledger.chain.scope import Scope
from ledger.chain.warehouse import Warehouse, only_select, retried_after_erasure, translating_query_errors
from ledger.errors import InvalidQuery
from ledger.text import escape_surrogates

Cells = tuple[str | None, ...]

_NUMERIC = re.compile(r"u?(tiny|small|big|huge)int|u?integer|bignum|decimal|float|double")
_NESTED = {"list", "array", "struct", "tuple", "map"}
_ROWS_PER_FETCH = 2048


@dataclass(frozen=True)
class Column:
    """A column of a query's result."""

    name: str
    numeric: bool


@dataclass(frozen=True)
class Selection:
    """The result of a user's query."""

    columns: list[Column]
    rows: Iterator[Cells]
    """Fetched as they are read, so the warehouse must stay open."""


@retried_after_erasure
def select(
    warehouse: Warehouse, sql: str, parameters: Mapping[str, str] | None = None, *, as_json: bool = False
) -> Selection:
    """Run one SELECT. Each cell is text, JSON text with `as_json`, or None for NULL."""
    if not sql.strip():
        raise InvalidQuery("the query is empty")
    sql = only_select(warehouse.connection, sql)
    values = {name: escape_surrogates(value) for name, value in (parameters or {}).items()}
    _check_inputs(warehouse, sql, values)
    with translating_query_errors():
        relation = _bind(warehouse, sql, values)
        columns = [
            Column(name, numeric=bool(_NUMERIC.fullmatch(kind.id)))
            for name, kind in zip(relation.columns, relation.types, strict=True)
        ]
        # By number, because names may repeat.
        cells = (_as_text_sql(f"#{number}", kind, as_json) for number, kind in enumerate(relation.types, 1))
        cursor = warehouse.connection.execute(f"SELECT {', '.join(cells)} FROM (\n{sql}\n)", values)
        first = cursor.fetchmany(_ROWS_PER_FETCH)  # Most errors show here, before anything is printed.
    return Selection(columns, chain(first, _remaining_rows(cursor)))


def _check_inputs(warehouse: Warehouse, sql: str, values: Mapping[str, str]) -> None:
    """Refuse missing parameters, and parameters or filters that the query would silently ignore."""
    wanted = warehouse.connection.extract_statements(sql)[0].named_parameters
    if unknown := sorted(values.keys() - wanted):
        raise InvalidQuery(
            f"the query has no parameter {unknown[0]}; it has {', '.join(sorted(wanted)) or 'none'}"
        )
    if missing := sorted(wanted - values.keys()):
        raise InvalidQuery(f"the query needs --param {missing[0]}=VALUE")
    if warehouse.scope != Scope() and not re.search(r"\bscope\b", sql, re.IGNORECASE):
        raise InvalidQuery("filters only fill the table `scope`; add JOIN scope USING (task) to the query")


def _bind(warehouse: Warehouse, sql: str, values: Mapping[str, str]) -> duckdb.DuckDBPyRelation:
    """Bind the query. Prices and the audit's rules are slow, so each runs only if its table is missing."""
    unmade: dict[str, Callable[[Warehouse], object]] = {"costs": define_costs, "findings": run_rules}
    while True:
        try:
            return warehouse.connection.sql(sql, params=values)
        except duckdb.CatalogException as error:
            needed = "costs" if re.search(r'(?i)with name "?costs\b', str(error)) else "findings"
            if needed not in unmade:
                raise
            unmade.pop(needed)(warehouse)


def _as_text_sql(cell: str, kind: DuckDBPyType, as_json: bool) -> str:
    if kind.id.startswith("timestamp"):  # All are in UTC.
        cell = rf"regexp_replace({cell}::VARCHAR, '^(\S+) ([\d:.]+)(\+00)?$', '\1T\2Z')"
    return f"to_json({cell})::VARCHAR" if as_json or kind.id in _NESTED else f"{cell}::VARCHAR"


def _remaining_rows(cursor: duck.Connection) -> Iterator[Cells]:
    with translating_query_errors():
        while rows := cursor.fetchmany(_ROWS_PER_FETCH):
            yield from rows
