"""The line `-- needs:` of a view or a fact is true."""

import json

import duckdb
import pytest

from ledger.chain.queries import in_dependency_order, needs, queries_in

DEFINED = queries_in("views") | queries_in("facts")


def tables_in(node):
    if isinstance(node, dict):
        yield from [node["table_name"]] if node.get("type") == "BASE_TABLE" else []
        node = list(node.values())
    for part in node if isinstance(node, list) else ():
        yield from tables_in(part)


@pytest.mark.parametrize("name", DEFINED)
def test_a_query_states_exactly_what_it_reads(name):
    [(tree,)] = duckdb.execute("SELECT json_serialize_sql(?)", [DEFINED[name]]).fetchall()
    assert set(needs(DEFINED[name])) == set(tables_in(json.loads(tree))) & DEFINED.keys() - {name}


def test_each_comes_after_what_it_needs():
    order = [*in_dependency_order("views"), *in_dependency_order("facts")]
    assert sorted(order) == sorted(DEFINED)
    assert all(set(needs(DEFINED[name])) <= set(order[:place]) for place, name in enumerate(order))
