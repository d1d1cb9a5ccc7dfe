"""Says in which folder each thing happened. Vibe can move a session to another worktree."""

from bisect import bisect_right

from ledger.sources.records import lookup
from ledger.sources.transcript.items import Item, Items, Moved, Place
from ledger.sources.vibe.unified.session import Session


def with_moves(session: Session, items: Items) -> Items:
    """The items do not come in their order, so a move is repeated whenever they cross it."""
    entries = (each for each in session.history.entries.values() if each.record.get("kind") == "relocation")
    moves = [Moved("", each.place, folder=str(lookup(each.record, "details", "cwd"))) for each in entries]
    moves.insert(0, current := Moved("", Place(session.folder), folder=session.project or ""))
    orders = [move.place.order for move in moves]
    for item in items:
        move = moves[bisect_right(orders, item.place.order) - 1] if isinstance(item, Item) else current
        if move is not current:
            yield (current := move)
        yield item
