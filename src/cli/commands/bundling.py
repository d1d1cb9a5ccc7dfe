"""Commands that make a bundle, and that read one without a ledger."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ledger.errors import InvalidProof

from .. import session
from ..options import Home, Json, PolicyFile, Since, TaskScope, Until

if TYPE_CHECKING:
    from ledger.analysis.model import Trace
    from ledger.integrity.bundles.bundle import Bundle


def bundle(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The zip file to write.")],
    task: TaskScope = None,
    payloads: Annotated[
        bool, typer.Option("--payloads/--no-payloads", help="Without them, only the structure travels.")
    ] = True,
    since: Since = None,
    until: Until = None,
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The pack or checkpoint to extend. By default the log's last pack."
        ),
    ] = None,
    policy: PolicyFile = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Write a task's record with its proofs to a file. With a period, write its evidence pack."""
    from ledger.analysis.policy import Policy
    from ledger.exports.pack import order_pack
    from ledger.integrity.bundles.making import make_bundle, order_task
    from ledger.recording.whereabouts import login

    from ..json_output import print_json
    from ..views.bundle import show_made, summary

    with session.log(home) as log:
        if since or until:
            with session.warehouse(home, policy, task=task, since=since, until=until) as data:
                order = order_pack(data, payloads=payloads, previous=previous)
        elif previous:
            raise typer.BadParameter("--previous goes with --since or --until")
        elif task is None:
            raise typer.BadParameter("name a TASK, or for a period's pack give --since or --until")
        else:
            order = order_task(log, task, Policy.load(log.home, policy), payloads=payloads)
        made = make_bundle(log, order, output, person=login())
    if as_json:
        print_json(summary(made, output))
    else:
        show_made(made, output)


def verify_file(path: Path, key: str | None, checkpoints: list[Path], *, as_json: bool) -> None:
    from ledger.integrity.bundles.comparing import compare

    from ..json_output import print_json
    from ..views.bundle import show_verified, summary, warn

    opened = _open(path, key)
    comparisons = [compare(opened, kept) for kept in checkpoints]
    if as_json:
        print_json({"verified": True, **summary(opened, path), "compared": comparisons})
        warn(opened)
    else:
        show_verified(opened, path, comparisons)
    if unlinked := [each.file for each in comparisons if each.agreed is None]:
        raise InvalidProof(f"{path} cannot be compared with {unlinked[0]}: no proof in either links the two")


def trace_file(path: Path, key: str | None, task: str) -> "Trace":
    from ledger.integrity.bundles.tracing import trace_bundle

    from ..views.bundle import introduce_trace

    opened = _open(path, key)
    traced = trace_bundle(opened, task)
    introduce_trace(opened)
    return traced


def _open(path: Path, key: str | None) -> "Bundle":
    from ledger.integrity.bundles.verifying import open_bundle
    from ledger.proofs.notes import Verifier

    return open_bundle(path, None if key is None else Verifier.parse(key))
