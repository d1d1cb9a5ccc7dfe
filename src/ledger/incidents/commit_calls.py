"""The tool calls that made commits."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from ledger.chain.duck import Row
from ledger.chain.queries import query
from ledger.chain.warehouse import Views
from ledger.git import GIT_TICK, Commit
from ledger.incidents.checkouts import Checkouts
from ledger.incidents.instructions import InstructedCall
from ledger.readmodel.passages import values_in
from ledger.store import Record, Snapshot
from ledger.text import decode

_ADDING = {"commit", "cherry-pick", "revert"}
SUBCOMMANDS = (*_ADDING, "merge", "rebase")

# What git prints of a new commit, as `[main (root-commit) 1a2b3c4] Subject`.
_ANNOUNCEMENT = re.compile(r"^\[[^\n]{1,300}? ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_MESSAGE = re.compile(r"(^| )(-[a-z]*m|--message)")
_LONGEST_UNANSWERED = timedelta(minutes=10)


@dataclass(frozen=True, kw_only=True)
class Maker(InstructedCall):
    """A call that made a commit."""

    command: str
    basis: Literal["observed", "inferred"]
    """Observed if git printed the commit's hash. Inferred if the call ran when the commit was made."""


class CommitCall:
    """A call that ran one of git's `SUBCOMMANDS`, with what it printed."""

    def __init__(self, row: Row, log: Snapshot) -> None:
        self.returned_at: datetime | None = row.pop("returned_at")
        self._arguments, returned = row.pop("arguments"), row.pop("returned_position")
        self._output = "" if returned is None else _output_of(log.at(returned), log)
        self.maker = Maker(**row, basis="observed")
        self.announced: dict[str, str] = dict(_ANNOUNCEMENT.findall(self._output))
        """The subject of each commit that git announced, by its abbreviated hash."""

    def basis_for(self, commit: Commit, checkouts: Checkouts) -> Literal["observed", "inferred"] | None:
        """How it is known that this call made the commit, or an earlier version of it. None if it is not."""
        if any(map(commit.commit.startswith, self.announced)):
            return "observed"
        if not self.ran_at(commit):
            return None
        if self.announced:  # It made another commit. A rebase or an amendment may have turned that into this.
            return "inferred" if commit.subject in map(str.strip, self.announced.values()) else None
        subcommands = set(self.maker.command.replace(",", "").split())
        if not (subcommands & _ADDING or ("merge" in subcommands and len(commit.parents) > 1)):
            return None
        if commit.subject and commit.subject in self._arguments:
            return "inferred"
        if _MESSAGE.search(self._arguments):  # The shell may have worked out the message.
            return "inferred" if commit.commit[:7] in self._output else None
        is_here = checkouts.kinship(self.maker.project or "") == "same"
        return "inferred" if is_here and self.maker.outcome == "ok" else None

    def ran_at(self, commit: Commit) -> bool:
        if not (began := self.maker.time):
            return False
        longest = self.returned_at - began if self.returned_at else _LONGEST_UNANSWERED
        return any(-GIT_TICK < time - began <= longest for time in (commit.authored_at, commit.committed_at))


def commit_calls(views: Views, log: Snapshot) -> list[CommitCall]:
    rows = views.rows(query("why/commit_calls"), {"subcommands": list(SUBCOMMANDS)})
    return [CommitCall(row, log) for row in rows]


def _output_of(returned: Record, log: Snapshot) -> str:
    content = returned.content
    kept = (digest := content.get("output_evidence", {}).get("digest")) and log.evidence(digest)
    return "\n".join(
        values_in([content.get("output"), content.get("error"), kept and decode(kept, "replace")])
    )
