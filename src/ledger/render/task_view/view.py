"""Gathers the template values for a trace, and renders the task view as one file."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ledger.chain.model import Answer, Trace
from ledger.render import phrases
from ledger.render.task_view.authority import table_of
from ledger.render.task_view.lanes import Lane, lanes_of, sheets_of, with_ancestors
from ledger.render.task_view.lateness import Lateness, causes, lateness_of
from ledger.render.task_view.picture import Picture
from ledger.render.templating import hash_of, html_templates, stylesheet


@dataclass(frozen=True)
class Result:
    """An answer in the list below a timeline."""

    lane: Lane
    answer: Answer
    lateness: Lateness


@dataclass(frozen=True)
class Sheet:
    """One page of the timeline: its lanes, its picture and its answers."""

    lanes: list[Lane]
    picture: Picture
    results: list[Result]


def view_of(trace: Trace) -> dict[str, object]:
    """The values of task-view.html.jinja, except `served` and `full`."""
    lanes = lanes_of(trace)
    sheets = [Sheet(each, Picture(with_ancestors(each, lanes)), _results(each)) for each in sheets_of(lanes)]
    traced = [lane for sheet in sheets for lane in sheet.lanes]
    members = [member for _, member in trace.walk()]
    boundaries = {each.task: each.authority for each in trace._ancestors}
    boundaries |= {each.task: each.authority for each in members}
    return {
        "trace": trace,
        "members": members,
        "lanes": lanes,
        "sheets": sheets,
        "results": _results(traced),
        "numbers": {lane.task: number for number, lane in enumerate(traced, 1)},
        "tables": {each.task: table_of(each, boundaries.get(each.parent or "")) for each in members},
        "phrases": phrases,
        "causes": causes,
    }


def as_file(trace: Trace, *, full: bool = False, caveats: Sequence[str] = ()) -> str:
    templates = html_templates()
    styles = stylesheet(templates, "base.css", "task.css", "task-picture.css")
    return templates.get_template("task-file.html.jinja").render(
        view_of(trace),
        served=False,
        full=full,
        caveats=caveats,
        made_at=datetime.now(UTC),
        styles=styles,
        styles_hash=hash_of(styles),
    )


def _results(lanes: list[Lane]) -> list[Result]:
    """The lanes' answers, the most urgent first."""
    results = [Result(lane, answer, lateness_of(answer)) for lane in lanes for answer in lane.answers]
    return sorted(results, key=lambda result: result.lateness.urgency)
