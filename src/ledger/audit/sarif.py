"""An audit as SARIF 2.1.0, with the properties that GitHub's code scanning requires."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from ledger import paths
from ledger.audit.model import Audit, Finding, RuleOutcome
from ledger.entry_fields import format_time
from ledger.render.text import counted, short_id
from ledger.store import Log
from ledger.text import escape_surrogates

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"high": "error", "medium": "warning", "low": "note", "info": "note"}
_MAX_CHARACTERS = 1000  # GitHub takes 1,024 in a rule's description.
_ENTRIES_SHOWN = 8
_FIRST_LINE = {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1}


def to_sarif(audit: Audit, files: Mapping[str, str]) -> Json:
    """The SARIF log. `files` has a path in the repository for each finding that has one, by its id."""
    indexes = {outcome.rule: index for index, outcome in enumerate(audit.rules)}
    results = [
        _result(finding, indexes[finding.rule], files.get(finding.finding))
        for finding in (*audit.findings, *audit.acknowledged)
    ]
    driver = {"name": "ledger", "version": version("delegation-ledger"), "rules": [*map(_rule, audit.rules)]}
    invocation = {"executionSuccessful": True, "toolExecutionNotifications": [*_gaps(audit)]}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def files_of(audit: Audit, log: Log, projects: Mapping[str, str | None]) -> dict[str, str]:
    """For each finding about a call that read or wrote in its task's project, the file's path from there."""
    findings = (*audit.findings, *audit.acknowledged)
    with log.snapshot() as snapshot:
        subjects = snapshot.at_each(finding.entries[0] for finding in findings)
    files = {}
    for finding in findings:
        call = subjects[finding.entries[0]]
        if call.kind == "tool.called" and call.fields.get("effect") in ("read", "write"):
            inside = (_below(target, projects.get(call.task)) for target in call.fields.get("targets") or ())
            if file := next(filter(None, inside), None):
                files[finding.finding] = file
    return files


def _below(path: str, project: str | None) -> str | None:
    """The path from the project. None if it lies elsewhere."""
    folder = project or "/unknown"  # Only a relative path can then lie in it.
    if on_windows := paths.is_windows(folder):
        path, folder = paths.with_slashes(path), paths.with_slashes(folder)
    whole, prefix = posixpath.normpath(paths.joined(path, folder)), folder.rstrip("/") + "/"
    beginning, rest = whole[: len(prefix)], whole[len(prefix) :]
    return rest if beginning == prefix or (on_windows and beginning.lower() == prefix.lower()) else None


def _rule(outcome: RuleOutcome) -> Json:
    meaning = outcome.meaning or outcome.rule  # A user's rule may state none, and GitHub needs a text.
    return {
        "id": outcome.rule,
        "shortDescription": _message(re.split(r"(?<=\.) (?=[A-Z])", meaning, maxsplit=1)[0]),
        "fullDescription": _message(meaning),
        "help": _message(outcome.advice or meaning),
        "defaultConfiguration": {"level": _LEVELS[outcome.severity]},
        "properties": {"severity": outcome.severity},
    }


def _result(finding: Finding, rule_index: int, file: str | None) -> Json:
    entries = " ".join(map(str, finding.entries[:_ENTRIES_SHOWN]))
    entries += " and more" * (len(finding.entries) > _ENTRIES_SHOWN)
    who = f"{finding.agent or 'task'} {short_id(finding.task)}"
    # GitHub shows no result without a file, and a command or a late answer has none.
    uri = quote(escape_surrogates(file)) if file else f"ledger/tasks/{quote(finding.task, safe='')}"
    location = {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": _FIRST_LINE},
        "logicalLocations": [{"fullyQualifiedName": finding.task, "kind": "task"}],
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(
            finding.detail or finding.rule, f" ({who}, finding {finding.finding}, entries {entries})"
        ),
        "locations": [location],
        # GitHub matches alerts by this key alone.
        "partialFingerprints": {"primaryLocationLineHash": f"{finding.finding}:1"},
        "fingerprints": {"ledgerFinding/v1": finding.finding},
        "suppressions": [] if finding.acknowledged_position is None else [_suppression(finding)],
        "properties": {
            "severity": finding.severity,
            "entries": finding.entries,
            "time": finding.time and format_time(finding.time),
        },
    }


def _suppression(finding: Finding) -> Json:
    return {
        "kind": "external",
        "status": "accepted",
        "justification": finding.acknowledged_because or "The reason is not readable.",
        "properties": {"by": finding.acknowledged_by, "entry": finding.acknowledged_position},
    }


def _gaps(audit: Audit) -> Iterator[Json]:
    """What the audit did not look at, so that no results do not read as clean."""
    if audit.is_empty():
        yield {"level": "warning", "message": _message("No task is in this scope, so nothing was audited.")}
    for unchecked in audit.not_checkable:
        text = f"{unchecked.rule}: the log lacks the facts to check {counted(unchecked.count, 'case')}."
        yield {"level": "note", "message": _message(text), "associatedRule": {"id": unchecked.rule}}
    for rule in audit.switched_off:
        yield {"level": "note", "message": _message(f"{rule} is switched off by the policy.")}
    for kind, entries in audit.unknown_kinds.items():
        yield {"level": "warning", "message": _message(f"Skipped {entries:,} of the unknown kind {kind}.")}


def _message(text: str, ending: str = "") -> Json:
    """A message in which brackets make no link and braces no placeholder (SARIF, 3.11.5 and 3.11.6)."""
    escaped = _escaped(text[: _MAX_CHARACTERS + 1])
    if len(escaped) > _MAX_CHARACTERS:
        escaped = escaped[:_MAX_CHARACTERS].rstrip("\\{}") + "…"
    return {"text": escaped + _escaped(ending)}


def _escaped(text: str) -> str:
    return re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))
