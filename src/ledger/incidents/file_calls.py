"""The tool calls that were aimed at files."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from ledger.chain.duck import Row
from ledger.chain.queries import query
from ledger.chain.shell_tables import add_shell_tables
from ledger.chain.warehouse import Views
from ledger.config.policy import Policy
from ledger.incidents.edits import Change, Edits, LineMatch
from ledger.incidents.instructions import InstructedCall
from ledger.store import Record

_ARGUMENTS = (
    "SELECT position, tool, arguments FROM events WHERE position IN (SELECT unnest($positions::BIGINT[]))"
)

Wrote = Literal["yes", "possibly", "no", "other_lines"]


@dataclass(frozen=True, kw_only=True)
class FileCall(InstructedCall):
    """A tool call that was aimed at a file, or names it."""

    wrote: Wrote
    file: str | None
    mention: str | None
    """The argument that names the file, if the call's targets do not."""
    action: str | None
    """What its command line does to the file: write, append, edit, copy, move or remove."""
    moved_from: str | None
    changes: list[Change] | None
    basis: Literal["observed", "inferred"]
    inferred_from: Literal["command", "content"] | None
    line_match: LineMatch | None = None
    lines: list[int] | None = None
    """Which of the lines that were asked about it wrote, or may have."""


def views_of_files(records: Iterable[Record], policy: Policy) -> Views:
    """The views over these records, with the shell's tables and `aimed_calls`."""
    views = Views.over(records, policy)
    add_shell_tables(views)
    views.define("aimed_calls", "why/aimed_calls")
    views.connection.execute(query("schema/argument_texts"))
    return views


def file_calls(views: Views, files: Collection[str] | None = None, name: str | None = None) -> list[FileCall]:
    """The calls aimed at these files or at any, and those with the name in an argument. Newest first."""
    if files is None:
        files = [
            row["file"]
            for row in views.rows("SELECT max(file) AS file FROM aimed_calls GROUP BY path_key(file)")
        ]
    calls = views.rows(query("why/calls"), {"files": list(files), "name": name})
    # Apart from the rows above, of which a call has one for each of its files.
    positions = list({call["position"] for call in calls if call["target"] and not call["action"]})
    edits = {
        row["position"]: Edits(row["tool"], json.loads(row["arguments"] or "null"))
        for row in views.rows(_ARGUMENTS, {"positions": positions})
    }
    return [_file_call(call, edits) for call in calls]


def _file_call(call: Row, edits: dict[int, Edits]) -> FileCall:
    target, text = call.pop("target"), call.pop("text")
    if call["action"] or not target:
        changes = None if text is None else [Change("" if call["action"] == "append" else None, text)]
        return FileCall(**call, changes=changes, basis="inferred", inferred_from="command")
    changes = edits[call["position"]].of(target)
    return FileCall(**call, changes=changes, basis="observed", inferred_from=None)
