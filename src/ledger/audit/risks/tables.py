"""Runs the checks over all calls, and gives the rules the tables of queries/schema/risks.sql."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

from ledger.audit.risks.checks import Checks
from ledger.audit.risks.patterns import patterns
from ledger.audit.risks.places import Places
from ledger.audit.risks.reads import read_risk
from ledger.chain.queries import query
from ledger.chain.shell_tables import ShellCall, filling_shell_tables
from ledger.chain.table_writer import TableWriter
from ledger.chain.warehouse import Views


def add_risk_tables(views: Views) -> None:
    """Adds `risks` and `lasting_writes`, and the tables of `add_shell_tables` in the same pass."""
    views.connection.execute(query("schema/risks"))
    places_of = cache(Places)
    with (
        TableWriter(views.connection, "risks") as risks,
        TableWriter(views.connection, "lasting_writes") as writes,
    ):
        for (_, project), calls in groupby(
            filling_shell_tables(views), lambda call: (call.task, call.project)
        ):
            places = places_of(project)
            checks = Checks(places)
            for call in calls:
                for risk, count in checks.risks(call.script, call.position):
                    risks.add(call.position, *risk, count)
                if call.keeps_folder:
                    checks.keep_folder(call.script)
                for path in dict.fromkeys(_lasting(call, places)):
                    writes.add(call.position, path)
        for read in views.rows(query("audit/reads"), {"search_tools": list(patterns()["search_tools"])}):
            if found := read_risk(
                read["tool"], read["targets"], read["arguments"], places_of(read["project"])
            ):
                for position in read["positions"]:
                    risks.add(position, *found, 1)


def _lasting(call: ShellCall, places: Places) -> Iterator[str]:
    for write in call.writes:
        changed = (write.target, write.source if write.action == "move" else None)
        yield from (path for path in changed if path is not None and not places.is_disposable(path))
