"""The warning that a command's filters match no task."""

from ledger.analytics.nearest import EmptyScope, UnmatchedFilter

from ..terminal import complain, local_time, one_line

_VALUES_SHOWN = 5


def warn_of_empty_scope(empty: EmptyScope) -> None:
    for each in empty.unmatched:
        complain("Warning", f"no task matches --{each.name} {one_line(each.value)}. {_nearest(each)}")
    if empty.at_work:
        first, last = map(local_time, empty.at_work)
        complain(
            "Warning", f"no task was at work in that period. Without it, they run from {first} to {last}."
        )
    elif not empty.unmatched:
        complain("Warning", "each filter matches some task, but no task matches all of them.")


def _nearest(unmatched: UnmatchedFilter) -> str:
    if not unmatched.known:
        return f"No task's {unmatched.name} is recorded."
    rest = len(unmatched.known[_VALUES_SHOWN:])
    shown = ", ".join(map(one_line, unmatched.known[:_VALUES_SHOWN]))
    return f"Nearest: {shown}" + f" and {rest:,} more" * bool(rest)
