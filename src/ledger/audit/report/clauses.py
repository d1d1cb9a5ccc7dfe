"""What each framework asks of a log, from frameworks/*.toml, beside what this log has to show."""

import tomllib
from collections import defaultdict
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
    "summary": "Taken from summaries, and not verified against the original.",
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


def framework_titles() -> dict[str, str]:
    return {name: stated["title"] for name, stated in _stated().items()}


def framework(name: str, figures: Mapping[str, Figure], tallies: Mapping[str, Tally]) -> Framework:
    known = _stated()
    if name not in known:
        raise NotFound(f"there is no framework {name!r:.80}; choose from {', '.join(known)}")
    stated = known[name]
    clauses = [_with_evidence(clause, figures, tallies) for clause in stated.pop("clauses")]
    caveats = [_how_verified(clauses), *stated.pop("caveats")]
    return Framework(framework=name, clauses=clauses, caveats=caveats, **stated)


def _stated() -> dict[str, dict[str, Any]]:
    found = sorted((files(__package__) / "frameworks").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8")) for file in found}


def _how_verified(clauses: list[Clause]) -> str:
    """One note for all the clauses: what holds for most, then the exceptions by name."""
    by_note = defaultdict(list)
    for each in clauses:
        by_note[each.verification].append(each.clause)
    usual, *others = sorted(by_note, key=lambda note: -len(by_note[note]))
    subjects = {usual: f"What {'most' if others else 'the'} clauses ask"} | {
        note: f"What {', '.join(by_note[note])} asks" for note in others
    }
    return " ".join(f"{subject} was {note[0].lower()}{note[1:]}" for note, subject in subjects.items())


def _with_evidence(
    stated: dict[str, Any], figures: Mapping[str, Figure], tallies: Mapping[str, Tally]
) -> Clause:
    return Clause(
        verification=_VERIFICATION[stated.pop("verification")],
        figures=[figures[name] for name in stated.pop("figures", ())],
        rules=[tallies.get(name, Tally(name, "absent")) for name in stated.pop("rules", ())],
        **stated,
    )
