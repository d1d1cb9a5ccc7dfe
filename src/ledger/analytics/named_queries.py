"""The named queries in queries/analytics/.

A file's header has `-- description: …`, and `-- name: default; meaning` for each parameter.
"""

from dataclasses import dataclass
from difflib import get_close_matches

from ledger.audit.rules import header
from ledger.chain.queries import queries_in
from ledger.errors import InvalidQuery


@dataclass(frozen=True)
class Parameter:
    """A parameter of a named query."""

    name: str
    default: str
    meaning: str


@dataclass(frozen=True)
class NamedQuery:
    """A query that `ledger query NAME` runs."""

    name: str
    description: str
    parameters: list[Parameter]
    sql: str

    @property
    def defaults(self) -> dict[str, str]:
        return {parameter.name: parameter.default for parameter in self.parameters}


def named_queries() -> list[NamedQuery]:
    return [_parse(name, sql) for name, sql in queries_in("analytics").items()]


def named_query(name: str) -> NamedQuery:
    known = {each.name: each for each in named_queries()}
    name = name.strip().lower().replace("_", "-")
    if name not in known:
        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(name, known, n=1))
        raise InvalidQuery(f"no query is named {name}.{hint} `ledger query` lists them.")
    return known[name]


def _parse(name: str, sql: str) -> NamedQuery:
    fields = header(sql)
    description = fields.pop("description")
    parameters = [Parameter(key, *text.split("; ", 1)) for key, text in fields.items()]
    return NamedQuery(name, description, parameters, sql)
