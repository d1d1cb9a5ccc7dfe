"""What the recorded tokens cost: the table `costs` for queries, and the sums for one task.

The price list takes longer to load than most commands run, so each function imports it itself.
"""

import json
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from ledger.chain.engine import Engine
from ledger.chain.names import find_task
from ledger.chain.queries import query
from ledger.config.policy import Policy
from ledger.store import Log

if TYPE_CHECKING:
    from ledger.analytics.prices import Price
    from ledger.chain.duck import Row
    from ledger.chain.warehouse import Warehouse

_Request = tuple[dict[str, Any], "Price"]

_PARTS = ("usd", "input_usd", "cache_read_usd", "cache_write_usd", "output_usd")
_FATES = ("superseded", "late_unjudged", "late_judged")
_PRICE_COLUMNS = {"position": "BIGINT", "unpriced": "VARCHAR", "cache_unknown": "BOOLEAN"} | dict.fromkeys(
    _PARTS, "DECIMAL(38, 15)"
)
_ROWS_AT_ONCE = 8192
_UNPRICED = """
    SELECT unpriced AS reason, model, count(*) AS requests
    FROM costs JOIN scope USING (task)
    WHERE unpriced IS NOT NULL AND counts_in_period(time, since, until, active)
    GROUP BY ALL ORDER BY requests DESC, model, reason
"""


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What a task cost, in US dollars. The fields are the columns of `ledger query cost`; None is unknown."""

    usd: Decimal | None
    input_usd: Decimal | None
    cache_read_usd: Decimal | None
    cache_write_usd: Decimal | None
    output_usd: Decimal | None
    superseded_usd: Decimal | None
    late_unjudged_usd: Decimal | None
    late_judged_usd: Decimal | None
    requests: int
    unpriced: int
    cache_unknown: int
    tasks_without_tokens: int
    tasks_without_log: int

    def is_partial(self) -> bool:
        """Whether it is known that the amount leaves something out."""
        return self.usd is not None and bool(
            self.unpriced or self.tasks_without_tokens or self.tasks_without_log
        )


def task_costs(log: Log, engine: Engine, name: str) -> tuple[Cost, dict[str, Cost]]:
    """The cost of a task with all below it, and that of each of them alone. It reads no other family."""
    with log.snapshot() as snapshot:
        task = find_task(snapshot, name)
        requests: dict[str, list[_Request]] = {each: [] for each in snapshot.subtree(task)}
        records = snapshot.outline([*snapshot.ancestors(task), *requests])
    only_people = Policy.load(log.home).require_human_verdict
    (rows,) = engine.ask((query("questions/usage"),), records, require_human_verdict=only_people)
    for row in (row for row in rows if row["task"] in requests):
        requests[row["task"]].append((row, _price(row)))
    return _cost(list(requests.values())), {task: _cost([own]) for task, own in requests.items()}


def _cost(tasks: list[list[_Request]]) -> Cost:
    requests = [request for own in tasks for request in own]
    prices = [price for _, price in requests]
    fates = {
        f"{fate}_usd": _total(each.usd and each.usd * (row["fate"] == fate) for row, each in requests)
        for fate in _FATES
    }
    return Cost(
        **{part: _total(getattr(each, part) for each in prices) for part in _PARTS},
        **fates,
        requests=len(prices),
        unpriced=sum(each.unpriced is not None for each in prices),
        cache_unknown=sum(each.cache_unknown for each in prices),
        tasks_without_tokens=sum(not own for own in tasks),
        tasks_without_log=sum(any(row["relayed"] for row, _ in own) for own in tasks),
    )


def define_costs(warehouse: "Warehouse") -> None:
    """Make the table `costs`: the rows of queries/questions/usage.sql, each with its price."""
    connection = warehouse.connection
    warehouse.define("token_usage", "questions/usage")
    columns = ", ".join(f"{name} {kind}" for name, kind in _PRICE_COLUMNS.items())
    connection.execute(f"CREATE TABLE token_prices ({columns})")
    parsed = f"from_json(?, '[{json.dumps(_PRICE_COLUMNS)}]')"
    insert = f"INSERT INTO token_prices SELECT unnest({parsed}, recursive := true)"
    with closing(connection.cursor()) as usage:
        names = [column[0] for column in usage.execute("FROM token_usage").description]
        while batch := usage.fetchmany(_ROWS_AT_ONCE):
            rows = (dict(zip(names, values, strict=True)) for values in batch)
            priced = [vars(_price(row)) | {"position": row["position"]} for row in rows]
            connection.execute(insert, [json.dumps(priced, default="{:f}".format)])
    connection.execute("CREATE VIEW costs AS FROM token_usage JOIN token_prices USING (position)")


def unpriced_in_scope(warehouse: "Warehouse") -> "list[Row]":
    """How many `requests` have no price, by `model` and `reason`. The table `costs` must exist."""
    with closing(warehouse.connection.cursor()) as cursor:  # Another query's rows may be waiting.
        rows = cursor.execute(_UNPRICED).fetchall()
    return [dict(zip(("reason", "model", "requests"), row, strict=True)) for row in rows]


def _price(row: dict[str, Any]) -> "Price":
    from ledger.analytics.prices import Tokens, price

    tokens = Tokens(*(row[name] for name in Tokens._fields))
    return price(row["model"], tokens, row["priced_at"], is_one_request=not row["cumulative"])


def _total(amounts: Iterable[Decimal | None]) -> Decimal | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known, Decimal(0)) if known else None
