"""What each framework asks of a log, from frameworks/*.toml, beside what this log has to show."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from ledger.audit.report.figures import Figure
from ledger.audit.report.tallies import Tally
from ledger.errors import NotFound

_VERIFICATION = {
    "publisher": "Checked against the publisher's own text.",
    "copy": "Checked against a third party's copy of the text, not the original.",
    "summary": "Not verified: taken from summaries, not from the original.",
}


@dataclass(frozen=True, kw_only=True)
class Clause:
    """One clause of a compliance framework, with the log's evidence for it."""

    clause: str
    title: str
    asks: str
    verification: str
    """How well `asks` was compared with the framework's text."""
    figures: list[Figure]
    rules: list[Tally]
    cannot_show: str


@dataclass(frozen=True, kw_only=True)
class Framework:
    """A compliance framework, with the clauses that a log can give evidence for."""

    framework: str
    title: str
    edition: str
    caveats: list[str]
    clauses: list[Clause]


def framework(name: str, figures: Mapping[str, Figure], tallies: Mapping[str, Tally]) -> Framework:
    known = {file.name.removesuffix(".toml"): file for file in (files(__package__) / "frameworks").iterdir()}
    if name not in known:
        raise NotFound(f"there is no framework {name!r:.80}; choose from {', '.join(sorted(known))}")
    stated = tomllib.loads(known[name].read_text("utf-8"))
    clauses = [_with_evidence(clause, figures, tallies) for clause in stated.pop("clauses")]
    return Framework(framework=name, clauses=clauses, **stated)


def _with_evidence(
    stated: dict[str, Any], figures: Mapping[str, Figure], tallies: Mapping[str, Tally]
) -> Clause:
    return Clause(
        verification=_VERIFICATION[stated.pop("verification")],
        figures=[figures[name] for name in stated.pop("figures", ())],
        rules=[tallies.get(name, Tally(name, "absent")) for name in stated.pop("rules", ())],
        **stated,
    )
