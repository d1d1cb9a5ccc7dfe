"""The instructions that calls were made under, and those that came before them in their sessions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from ledger.chain.duck import Row, with_zones
from ledger.chain.model import Withdrawal
from ledger.chain.queries import query
from ledger.chain.warehouse import Views
from ledger.errors import NotFound
from ledger.store import Log, Record

_MAX_CONTINUED = 1000  # Each instruction lists them, so a chain of forks would take quadratic space.


@dataclass(frozen=True)
class Proposal:
    """The answer that an instruction such as "yes please" replied to."""

    position: int
    text: str | None


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """One revision of a task's instructions. Without a number, it is unknown which."""

    task: str
    agent: str | None
    revision: int | None = None
    position: int | None = None
    instructions: str | None = None
    instructions_state: str | None = None
    withdrawn: Withdrawal | None = None
    in_reply_to: Proposal | None = None
    continues: tuple[str, ...] = ()
    """The sessions that its task was forked from, the nearest first, and at most 1,000."""


@dataclass(frozen=True, kw_only=True)
class InstructedCall:
    """A tool call, with the instructions that it was made under."""

    task: str
    agent: str | None
    project: str | None
    position: int
    time: datetime | None
    tool: str
    outcome: str | None
    chain: list[Instruction] = field(default_factory=list)
    """From its own task to the top."""


class Instructions:
    """All instructions in some views."""

    def __init__(self, views: Views) -> None:
        self._views = views
        views.define("forks", "facts/forks")
        rows = views.rows(query("why/said"))
        self._substantive = {row["position"] for row in rows if row.pop("is_substantive")}
        self._forks = {row["task"]: row for row in views.rows("FROM forks")}
        originals = {
            task: tuple(fork["original"] for fork in islice(self._forks_above(task, set()), _MAX_CONTINUED))
            for task in self._forks
        }
        self.at = {row["position"]: _instruction(row, originals.get(row["task"], ())) for row in rows}

    def chains(self, calls: Collection[int]) -> dict[int, list[Instruction]]:
        """For the call at each of these positions, what it was made under, from its own task to the top."""
        chains = defaultdict(list)
        for row in self._views.rows(query("why/instructions"), {"positions": list(calls)}):
            unknown = Instruction(task=row["task"], agent=row["agent"])
            chains[row["call"]].append(self.at.get(row["position"], unknown))
        return chains

    def before(self, chains: Iterable[list[Instruction]]) -> list[Instruction]:
        """What these chains' tasks and the sessions that they continue were told earlier, but for an "ok"."""
        latest: dict[str, int] = defaultdict(int)
        for chain in chains:
            for task, oldest in {said.task: said.revision for said in chain}.items():
                latest[task] = max(latest[task], oldest or 0)
        passed = set[str]()
        for task in list(latest):
            for fork in self._forks_above(task, passed):
                latest[fork["original"]] = max(latest[fork["original"]], (fork["revision"] or 0) + 1)
        return [
            said
            for position, said in self.at.items()
            if (said.revision or 0) < latest[said.task] and (said.withdrawn or position in self._substantive)
        ]

    def _forks_above(self, task: str, passed: set[str]) -> Iterator[Row]:
        """The forks that led to a task, the nearest first, up to a task that was passed before."""
        while task not in passed and (fork := self._forks.get(task)):
            passed.add(task)
            yield fork
            task = fork["original"]


def instruction_at(log: Log, position: int) -> Record:
    """The `task.revised` at this position. Any other entry is refused, with a pointer to the right one."""
    with log.snapshot() as snapshot:
        record = snapshot.at(position)
        standing = snapshot.standing([record.task], "task.revised")
    if any(each.position == position for each in standing):
        return record
    what = (
        "was retracted or corrected"
        if record.kind == "task.revised"
        else f"is a {record.kind}, not an instruction"
    )
    hint = f" `ledger turns {record.task}` lists those of its task." if standing else ""
    raise NotFound(f"entry {position} {what}.{hint}")


def _instruction(row: Row, continues: tuple[str, ...]) -> Instruction:
    withdrawn, proposal = row.pop("withdrawn"), row.pop("in_reply_to")
    return Instruction(
        **row,
        continues=continues,
        withdrawn=withdrawn and Withdrawal(**with_zones(withdrawn)),
        in_reply_to=proposal and Proposal(**proposal),
    )
