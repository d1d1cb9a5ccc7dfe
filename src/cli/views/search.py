"""The output of `ledger search`: where a phrase was found."""

from collections.abc import Collection

from ledger.analytics.search import Search
from ledger.render.text import counted, short_id

from ..terminal import Page, local_time, one_line

_NOUNS = {"instructions": "instruction"}
_SEARCHED = ("instructions", "definition", "call", "output", "answer")


def show_search(found: Search, within: Collection[str] = ()) -> None:
    with Page() as page:
        if not found.hits:
            *others, last = (
                _NOUNS.get(where, where) for where in _SEARCHED if where in (within or _SEARCHED)
            )
            when = " in the period" * bool(found.outside_period)
            page.line(f"No {', '.join(others)}{' or ' * bool(others)}{last}{when} has this text.")
            _mention_other_times(page, found)
            return
        for hit in found.hits:
            where = f"{hit.found_in} of {hit.tool}" if hit.tool else hit.found_in
            title = f"{short_id(hit.task)} {hit.agent or 'task'}, {local_time(hit.time)}, {where}"
            page.row("", one_line(title), hit.position, indent=0, style="bold")
            page.row("", one_line(hit.snippet))
        page.blank()
        if len(found.totals) > 1:
            places = (counted(number, _NOUNS.get(where, where)) for where, number in found.totals.items())
            page.line(f"Found in {', '.join(places)}.")
        if hidden := found.total - len(found.hits):
            page.line(f"Not shown: {counted(hidden, 'older hit')}. Use --full, --in, or a filter.")
        _mention_other_times(page, found)
        page.line(
            f"{counted(found.total, 'hit')}. Next: ", (f"ledger trace {short_id(found.hits[0].task)}", "cyan")
        )


def _mention_other_times(page: Page, found: Search) -> None:
    if found.outside_period:
        hits = counted(found.outside_period, "hit")
        page.line(f"Outside the period: {hits}. Leave out --since and --until to see all.")
