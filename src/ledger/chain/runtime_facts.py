"""Makes the facts about each runtime available to SQL, as macros and tables."""

import json
from collections.abc import Iterable, Iterator

from duckdb import DuckDBPyConnection

from ledger.sources.runtimes import Runtime, runtimes


def define_macros(connection: DuckDBPyConnection) -> None:
    """Defines the facts that must be constants: a prepared statement that reads a table is planned again."""
    known = runtimes().values()
    without_ends = [runtime.name for runtime in known if not runtime.records_ends]
    omitting = [runtime.name for runtime in known if runtime.spans_omit_messages]
    commands = dict.fromkeys(f"$.{name}" for runtime in known for name in runtime.command_arguments)
    connection.execute(
        f"CREATE MACRO runtimes_without_ends() AS {_list_literal(without_ends)};"
        f"CREATE MACRO runtimes_whose_spans_omit_messages() AS {_list_literal(omitting)};"
        f"CREATE MACRO command_arguments() AS {_list_literal(commands)}"
    )


def fill_tables(connection: DuckDBPyConnection) -> None:
    """Fills the tables of queries/schema/runtimes.sql."""
    known = runtimes().values()
    tables = {
        "runtimes": [
            {
                "runtime": runtime.name,
                "clamps_children": runtime.clamps_children,
                "unchecked_modes": runtime.unchecked_modes,
                **dict(runtime.limits),
            }
            for runtime in known
        ],
        "runtime_tools": [row for runtime in known for row in _tools(runtime)],
        "tool_aliases": [
            {"runtime": runtime.name, "tool_pattern": f"^(?:{alias.tool})$", "alias": alias.alias}
            for runtime in known
            for alias in runtime.aliases
        ],
    }
    for name, rows in tables.items():
        # One JSON text is much quicker to pass than as many Python values.
        table = connection.table(name)
        shape = [dict(zip(table.columns, map(str, table.types), strict=True))]
        connection.execute(
            f"INSERT INTO {name} SELECT unnest(from_json(?, ?), recursive := true)",
            [json.dumps(rows), json.dumps(shape)],
        )


def _tools(runtime: Runtime) -> Iterator[dict[str, object]]:
    for tool in dict.fromkeys([*runtime.effects, *runtime.unrestricted_tools, *runtime.retired_tools]):
        yield {
            "runtime": runtime.name,
            "tool": tool,
            "effect": runtime.effects.get(tool, "unknown"),
            "unrestricted": tool in runtime.unrestricted_tools,
            "retired": tool in runtime.retired_tools,
        }


def _list_literal(texts: Iterable[str]) -> str:
    quoted = ("'" + text.replace("'", "''") + "'" for text in texts)
    return f"[{', '.join(quoted)}]::VARCHAR[]"
