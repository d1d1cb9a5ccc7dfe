"""The output of `ledger erase` and `ledger hold`: a preview or a receipt, and the holds in force."""

from ledger.integrity.erasure import Copy, ErasureReceipt
from ledger.integrity.holds import Hold
from ledger.render.text import counted, short_id

from ..terminal import Page
from . import words

_SHOWN = 6


def show_receipt(receipt: ErasureReceipt, *, full: bool) -> None:
    with Page(full=full) as page:
        _erased(page, receipt)
        if receipt.held:
            page.heading(f"Held, so not erased: {counted(receipt.held, 'payload')}")
            _holds(page, receipt.holds)
        if receipt.copies:
            page.heading("Other copies, which stay (--copies takes those that quote it)")
            _places(page, receipt.copies)
        if receipt.in_structure:
            page.heading("Cannot be erased: the text is in a name that is hashed into the log")
            for entry in page.some(receipt.in_structure, _SHOWN, "entries"):
                where = f"{entry.kind} in task {short_id(entry.task)}"
                page.row("", f"{', '.join(entry.fields)} of {where}", entry.position)
        if receipt.elsewhere:
            page.heading("The text also stays in")
            for place in page.some(receipt.elsewhere, _SHOWN, "places"):
                page.row(
                    "",
                    f"{', '.join(place.fields)} of {place.where}, row {place.key}"
                    if place.key
                    else place.where,
                )
        if receipt.erased or receipt.originals:
            _out_of_reach(page, receipt)
        if (
            receipt.erased or receipt.spans or receipt.originals or receipt.hook_records
        ) and not receipt.done:
            page.blank()
            page.row(
                "", "This is a preview. Erasing for good takes --reason and --yes.", indent=0, style="bold"
            )


def _erased(page: Page, receipt: ErasureReceipt) -> None:
    if receipt.hook_records:
        records = counted(receipt.hook_records, "record")
        page.heading(f"{'Erased' if receipt.done else 'Would erase'} {records} in the hooks' files")
    if receipt.spans:
        spans = counted(receipt.spans, "waiting span")
        page.heading(f"{'Erased' if receipt.done else 'Would erase'} the content of {spans}")
    elif not (receipt.erased or receipt.originals or receipt.hook_records):
        page.heading("There is nothing to erase." if not receipt.held else "Nothing can be erased.")
    originals = f"{counted(receipt.originals, 'chunk')} of the sources' own records"
    if not receipt.erased:
        if receipt.originals:
            page.heading(f"{'Erased' if receipt.done else 'Would erase'} {originals}")
        return
    amount = f"{counted(len(receipt.erased), 'payload')} in {counted(len(receipt.tasks), 'task')}"
    page.heading(
        f"{'Erased' if receipt.done else 'Would erase'} {amount}", next(iter(receipt.recorded_at), None)
    )
    page.row("Tasks", page.brief(", ".join(map(short_id, receipt.tasks))))
    page.row("Entries", ", ".join(f"{number:,} {kind}" for kind, number in receipt.kinds.most_common()))
    if receipt.evidence:
        page.row("Evidence", counted(receipt.evidence, "piece"))
    if receipt.originals:
        page.row("Originals", originals)
    if receipt.names:
        page.row("Names", f"{receipt.names:,} of people or hosts")
    page.row("Stays", "ids, times, the names of agents and tools, outcomes, lateness and proofs")


def _out_of_reach(page: Page, receipt: ErasureReceipt) -> None:
    page.heading("Out of reach")
    page.row("", f"Copies in {', '.join(receipt.out_of_reach[:-1])} and {receipt.out_of_reach[-1]}.")
    for position in page.some(receipt.bundles, _SHOWN, "bundles"):
        page.row("", "A bundle was made of these tasks.", position)
    if receipt.source_files:
        page.row(
            "", "The content was imported from these files. Importing them again does not bring it back."
        )
    for path in page.some(receipt.source_files, _SHOWN, "files", indent=4):
        page.line(f"    {path}")


def _places(page: Page, places: list[Copy]) -> None:
    for place in page.some(places, _SHOWN, "entries"):
        page.row("", f"{place.kind} in task {short_id(place.task)}", place.position)


def show_holds(holds: list[Hold]) -> None:
    with Page(full=True) as page:
        page.heading(f"{counted(len(holds), 'hold')} in force" if holds else "No hold is in force.")
        _holds(page, holds)


def _holds(page: Page, holds: list[Hold]) -> None:
    for hold in page.some(holds, _SHOWN, "holds"):
        reason = words.instructions(page, hold.reason, "erased")
        page.row("", f"Task {short_id(hold.task)}, by {hold.person or 'somebody'}: {reason}", hold.position)
