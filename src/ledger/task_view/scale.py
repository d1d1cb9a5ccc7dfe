"""The timeline's horizontal scale. Elapsed time adds space, and each mark always gets the space it needs."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ledger.task_view.lanes import Mark
from ledger.task_view.ordering import with_runs_joined

# In pixels, at the narrowest that the picture is drawn.
STEP, _CLEARANCE = 18, 12
_NUDGE, _RUN, _FOLD, _MARGIN, _TIME, _LABEL, _NUMBER, _TICK = 3, 50, 64, 46, 150, 200, 40, 90
_PURPOSE = 240

_SHORTEST_FOLD, _ALWAYS_FOLDED, _MOST_FOLDS = 5, 600, 8


@dataclass(frozen=True)
class Scale:
    """The x of each mark, with the ticks and the folded idle gaps of the axis."""

    marks: list[Mark]
    x: dict[int, float]
    """By position in the log."""
    width: float
    folds: list[tuple[float, str]]
    ticks: list[tuple[float, str]]
    start: datetime | None
    untimed: set[int]
    contradicted: set[int]
    """The marks whose clock says that they came before one that is drawn to their left."""


def scale_of(sequence: list[Mark], rows: dict[str, int], labelled: set[int]) -> Scale:
    """Lay out the marks. `rows` has each task's row; `labelled` revisions need room for a caption."""
    gaps, contradicted = _gaps(sequence)
    folded = _folded(gaps)
    marks = with_runs_joined(sequence, set(folded))
    kept = {mark.position for mark in marks}
    per_second = _TIME / (sum(gaps[at] for at in gaps.keys() - folded.keys() if at in kept) or 1)
    x: dict[int, float] = {}
    folds = []
    free: dict[int, float] = {}
    purpose_ends: dict[int, float] = {}
    cursor = clear = band_end = 0.0
    for mark in marks:
        row = rows[mark.task]
        spawned = rows.get(mark.about or "") if mark.kind == "spawn" else None
        if mark.position in folded:
            cursor = max(cursor, *free.values()) + _FOLD
            folds.append((cursor - (_FOLD + STEP) / 2, duration(folded[mark.position])))
        else:
            cursor += gaps.get(mark.position, 0) * per_second
        cursor = max(cursor + _NUDGE * bool(x), clear, free.get(row, 0))
        if mark.kind == "delivery":
            cursor = max(cursor, x.get(mark.answer.position, 0) + STEP if mark.answer else 0)
        if spawned is not None:
            cursor = max(cursor, free.get(spawned, 0), purpose_ends.get(spawned, 0))
        # The rows that the line of a spawn or a delivery crosses. Their marks must keep clear of it.
        passed = range(row + 1, rows.get(mark.about or "", 0))
        cursor = max([cursor, *(free.get(each, 0) - STEP + _CLEARANCE for each in passed)])
        if mark.revision and (row == 0 or mark.revision.number > 1):
            # Its line runs through the lanes below, and no mark may sit on it.
            cursor = max([cursor, *free.values(), band_end if row == 0 else 0])
            clear = cursor + 1.6 * STEP
            if row == 0:
                band_end = cursor + (_LABEL if mark.position in labelled else _NUMBER)
        x[mark.position] = cursor
        free[row] = cursor + (_RUN if len(mark.calls) > 1 else STEP)
        free |= {each: max(free.get(each, 0), cursor + _CLEARANCE) for each in passed}
        if spawned is not None:
            free[spawned], purpose_ends[spawned] = cursor + STEP, cursor + _PURPOSE
    start = next((mark.time for mark in sequence if mark.time), None)
    width = max(cursor + _MARGIN, band_end, _LABEL, *purpose_ends.values())
    on_time = [
        (x[mark.position], mark.time) for mark in marks if mark.time and mark.position not in contradicted
    ]
    untimed = {mark.position for mark in sequence if mark.time is None}
    return Scale(marks, x, width, folds, _ticks(on_time, folds, width), start, untimed, contradicted)


def _gaps(sequence: list[Mark]) -> tuple[dict[int, float], set[int]]:
    """The seconds that pass before each mark, and the marks before which the clock runs backward."""
    gaps, contradicted = {}, set()
    latest = None
    for mark in sequence:
        if mark.time is None:
            continue
        if latest and mark.time < latest:
            contradicted.add(mark.position)
        else:
            gaps[mark.position] = (mark.time - (latest or mark.time)).total_seconds()
            latest = mark.time
    return gaps, contradicted


def _folded(gaps: dict[int, float]) -> dict[int, float]:
    """The gaps to fold: those that are very long, and those that would squeeze all the rest."""
    folded: dict[int, float] = {}
    remaining = sum(gaps.values())
    for position, gap in sorted(gaps.items(), key=lambda item: -item[1]):
        dominant = gap >= _SHORTEST_FOLD and gap > remaining / 3 and len(folded) < _MOST_FOLDS
        if gap < _ALWAYS_FOLDED and not dominant:
            break
        folded[position] = gap
        remaining -= gap
    return folded


def _ticks(
    times: list[tuple[float, datetime]], folds: list[tuple[float, str]], width: float
) -> list[tuple[float, str]]:
    """The axis labels. The scale is uneven, so each tick is at a mark and gives that mark's own time."""
    if not times:
        return []
    precision = "milliseconds" if (times[-1][1] - times[0][1]).total_seconds() < 20 else "seconds"
    ticks: list[tuple[float, str]] = []
    spans_days = len({time.astimezone(UTC).date() for _, time in (times[0], times[-1])}) > 1
    room = 0.0
    for x, time in times:
        utc = time.astimezone(UTC)
        if not (x < room or x > width - _TICK or any(-_FOLD / 2 < fold - x < _TICK for fold, _ in folds)):
            # Each tick has its day, since the one that first had it may be scrolled out of sight.
            dated = f"{utc:%b} {utc.day}, {utc:%H:%M}"
            ticks.append((x, dated if spans_days else utc.time().isoformat(precision)))
            room = x + 1.3 * _TICK
    return ticks


def duration(seconds: float) -> str:
    for size, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{round(seconds / size):,} {unit}"
    return f"{round(seconds)} s"
