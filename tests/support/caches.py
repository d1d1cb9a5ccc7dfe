"""What the cache holds, and what is answered from it."""

from ledger.chain.warehouse import Warehouse


def answers(ledger):
    with Warehouse(ledger._log) as warehouse:
        return [
            warehouse.rows(f"FROM {view} ORDER BY ALL")
            for view in ("events", "tasks", "tool_calls", "results")
        ]


def segments(ledger):
    return sorted(path for path in (ledger.home / "cache").iterdir() if not path.name.startswith("model"))


def ranges(ledger):
    return [tuple(map(int, path.name.split("-")[:2])) for path in segments(ledger)]
