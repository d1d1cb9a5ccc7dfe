"""Runs every check over a command line."""

from collections import Counter
from collections.abc import Iterator

from ledger.audit.risks.commands import listed_risks
from ledger.audit.risks.databases import database_risks
from ledger.audit.risks.downloads import Downloads
from ledger.audit.risks.model import Kind, Risk
from ledger.audit.risks.places import Places
from ledger.audit.risks.pushes import push_risks
from ledger.audit.risks.removals import Removals
from ledger.audit.risks.secrets import secret_risks
from ledger.shell import Command, Script


class Checks:
    """Checks the command lines of one task, which must come in order."""

    def __init__(self, places: Places) -> None:
        self._places, self._removals, self._downloads = places, Removals(places), Downloads(places)

    def risks(self, script: Script, position: int) -> list[tuple[Risk, int]]:
        """The first risk of each kind, a certain one if there is any, and how many commands have one."""
        firsts: dict[Kind, Risk] = {}
        counts = Counter[Kind]()
        for command in script.commands:
            certain = set[Kind]()
            for risk in self._of(command, position):
                if risk.kind not in firsts or firsts[risk.kind].deed is None:
                    firsts[risk.kind] = risk
                if risk.deed is not None:
                    certain.add(risk.kind)
            if certain:
                counts.update(certain)
        return [(risk, counts[kind]) for kind, risk in firsts.items()]

    def _of(self, command: Command, position: int) -> Iterator[Risk]:
        yield from listed_risks(command, self._places)
        yield from push_risks(command)
        yield from self._removals.risks(command)
        yield from database_risks(command, self._places)
        yield from secret_risks(command, self._places)
        yield from self._downloads.risks(command, position)
