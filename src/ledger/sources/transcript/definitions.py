"""Chooses the file that defined an agent. In doubt, it chooses none."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from ledger.events import Authority, Definition
from ledger.sources.folders import local_folder
from ledger.sources.reader import Caveat, Diagnostic
from ledger.sources.transcript.items import Described, Place

Agent = tuple[Definition, Authority]

_RUNTIME_FOLDERS = {".claude", ".gemini", ".opencode", "opencode"}
"""Those whose agents are Markdown files, which cannot be told apart by their content."""


def system_prompt(record: str, place: Place, text: str) -> Described:
    """The runtime's own prompt as the definition. Being inferred, it gives way to an agent's own."""
    facts = {"basis": "inferred", "definition": Definition(instructions=text)}
    return Described(record, place, [text], facts=facts)


def is_local(project: str | None) -> bool:
    """Whether the project is on this machine, so that the runtime's own search order is decisive."""
    return bool((folder := local_folder(project)) and os.path.isdir(folder))  # noqa: PTH112 (It never raises.)


def imported_candidates(paths: Iterable[Path], log: Path, project: str | None, folder: str) -> list[Path]:
    """The imported files for a role that are nearest to a log from another machine.

    A file in another project's `folder`, such as `.claude`, only shares the name, and is left out. So is one
    in the runtime's own folder, which has been searched already, and one in another runtime's.
    """

    def distance(path: Path) -> int:
        return sum(not path.is_relative_to(above) for above in log.parents)

    def is_foreign(path: Path) -> bool:
        if path.parent.parent.name in _RUNTIME_FOLDERS - {folder, folder.lstrip(".")}:
            return True
        owner = next((above for above in path.parents if above.name == folder), None)
        return owner is not None and (
            log.is_relative_to(owner) or owner.parent.name != Path(project or "").name
        )

    candidates = [path for path in map(Path.absolute, paths) if not is_foreign(path)]
    nearest = min(map(distance, candidates), default=0)
    return [path for path in candidates if distance(path) == nearest]


def definition_among(
    paths: Sequence[Path],
    read: Callable[[Path], Agent | None],
    record: str,
    place: Callable[[Path], Place],
    ran_with: str | None = None,
) -> Iterator[Described | Diagnostic]:
    """Describe an agent by these files, if they agree with each other and with what it `ran_with`."""
    agents = {path: agent for path in paths if (agent := read(path))}
    if not agents:
        return
    (path, (definition, authority)), *others = agents.items()
    for other, (its_definition, its_authority) in others:
        if (its_definition.model_copy(update={"path": definition.path}), its_authority) != agents[path]:
            yield Caveat(path, f"differs from {other}, which defines the same agent; neither was used")
            return
    if definition.instructions and ran_with and definition.instructions.strip() != ran_with.strip():
        yield Caveat(path, "an agent of this name ran with other instructions, so this file was not used")
        return
    # One id and no fingerprint: the file may be edited at any time, and the first reading is kept.
    facts = {"after_the_fact": True, "definition": definition, "authority": authority}
    yield Described(record, place(path), facts=facts)
