"""The output of `ledger search`: where a phrase was found."""

from ledger.analytics.search import Search
from ledger.render.text import counted, short_id

from ..terminal import Page, local_time, one_line


def show_search(found: Search) -> None:
    with Page() as page:
        if not found.hits:
            page.line("No instruction, call or answer has this text. Tool outputs are not searched.")
            return
        for hit in found.hits:
            where = f"call of {hit.tool}" if hit.tool else hit.found_in
            title = f"{short_id(hit.task)} {hit.agent or 'task'}, {local_time(hit.time)}, {where}"
            page.row("", one_line(title), hit.position, indent=0, style="bold")
            page.row("", one_line(hit.snippet))
        page.blank()
        if hidden := found.total - len(found.hits):
            page.line(f"Not shown: {counted(hidden, 'older hit')}. Use --full, or a filter.")
        page.line(
            f"{counted(found.total, 'hit')}. Next: ", (f"ledger trace {short_id(found.hits[0].task)}", "cyan")
        )
