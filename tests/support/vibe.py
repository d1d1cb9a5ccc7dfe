"""Reads Vibe logs without a ledger, and lets a test ask about what came out."""

from collections.abc import Iterable
from pathlib import Path

from ledger import ids
from ledger.events import Event
from ledger.sources.vibe import READER
from support.reading import read_folder


class Readout:
    """All that the reader yields for a folder. As in the ledger, the first event with an id stands."""

    def __init__(self, items: Iterable[object]) -> None:
        self.events: dict[str, Event] = {}
        self.remarks: list[object] = []
        self.edited: list[Event] = []
        for item in items:
            if not isinstance(item, Event):
                self.remarks.append(item)
            elif self.events.setdefault(item.id, item).source.fingerprint != item.source.fingerprint:
                self.edited.append(item)

    def __add__(self, later: "Readout") -> "Readout":
        return Readout([*self.events.values(), *self.edited, *later.events.values()])

    def of(self, session: str, *kinds: type[Event]) -> list:
        """A session's events in their order."""
        task = ids.task_id("vibe", session)
        wanted = (event for event in self.events.values() if isinstance(event, kinds or Event))
        return sorted((event for event in wanted if event.task == task), key=lambda event: event.order)

    def all(self, kind: type) -> list:
        return [item for item in (*self.events.values(), *self.remarks) if isinstance(item, kind)]

    def said(self, revision: str) -> str:
        return self.events[revision].instructions

    def facts(self) -> dict[str, dict]:
        """The events without the places that they were read from."""
        return {id: event.model_dump(exclude={"source"}) for id, event in self.events.items()}


def read(folder: Path) -> Readout:
    return Readout(read_folder(READER, folder))


def write_agent(folder: Path, name: str, settings: str) -> Path:
    path = folder / "agents" / f"{name}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'agent_type = "subagent"\ndescription = "For tests."\n{settings}\n')
    return path
