"""Runs every check over a command line."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ledger.audit.risks.commands import listed_risks
from ledger.audit.risks.databases import database_risks
from ledger.audit.risks.downloads import Downloads
from ledger.audit.risks.model import Kind, Risk
from ledger.audit.risks.places import Places
from ledger.audit.risks.pushes import push_risks
from ledger.audit.risks.removals import Removals
from ledger.audit.risks.secrets import secret_risks
from ledger.shell import Command, Script, Word
from ledger.shell.model import START, entered

_Firsts = dict[Kind, tuple[Risk, int]]
_DEPEND_ON_FOLDER: tuple[Kind, ...] = ("destruction", "rewrite")


class Checks:
    """Checks the command lines of one task, which must come in order."""

    def __init__(self, places: Places) -> None:
        self._places, self._removals, self._downloads = places, Removals(places), Downloads(places)
        self._left_in = START

    def risks(self, script: Script, position: int) -> list[tuple[Risk, int]]:
        """The first risk of each kind, a certain one if there is any, and how many commands have one."""
        found = self._firsts(script.commands, position)
        if self._left_in != START:
            # The runtime may have kept that folder or gone back, so a claim must hold for both.
            there = Checks(self._places)._firsts(_moved(script.commands, self._left_in), position)
            for kind in _DEPEND_ON_FOLDER:
                if _is_certain(found, kind) != _is_certain(there, kind):
                    found[kind] = Risk(kind, None), 0
        return list(found.values())

    def keep_folder(self, script: Script) -> None:
        """Take it that later lines may start where this one ends."""
        if script.ends_in != START:
            self._left_in = entered(self._left_in, script.ends_in)

    def _firsts(self, commands: Iterable[Command], position: int) -> _Firsts:
        firsts: dict[Kind, Risk] = {}
        counts = Counter[Kind]()
        for command in commands:
            certain = set[Kind]()
            for risk in self._of(command, position):
                if risk.kind not in firsts or firsts[risk.kind].deed is None:
                    firsts[risk.kind] = risk
                if risk.deed is not None:
                    certain.add(risk.kind)
            if certain:
                counts.update(certain)
        return {kind: (risk, counts[kind]) for kind, risk in firsts.items()}

    def _of(self, command: Command, position: int) -> Iterator[Risk]:
        yield from listed_risks(command, self._places)
        yield from push_risks(command)
        yield from self._removals.risks(command)
        yield from database_risks(command, self._places)
        yield from secret_risks(command, self._places)
        yield from self._downloads.risks(command, position)


def _is_certain(found: _Firsts, kind: Kind) -> bool:
    return kind in found and found[kind][0].deed is not None


def _moved(commands: Iterable[Command], folder: Word) -> Iterable[Command]:
    """The commands of a line, had it started in the folder."""
    moved: dict[Command, Command] = {}
    for command in commands:
        fed_by = command.piped_from
        if len(fed_by) == 1:
            fed_by = [moved.get(fed_by[0], fed_by[0])]
        moved[command] = replace(command, directory=entered(folder, command.directory), piped_from=fed_by)
    return moved.values()
