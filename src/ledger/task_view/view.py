"""`TaskView`: all that the templates show of a task, for a served page and for a file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from ledger.chain.model import Answer, Call, Trace
from ledger.chain.turns import Arrival, TracedSession
from ledger.render import phrases
from ledger.render.templating import hash_of, html_templates, stylesheet
from ledger.task_view.authority import Column, table_of
from ledger.task_view.calls import Arguments, arguments_of, output_of
from ledger.task_view.findings import Findings
from ledger.task_view.lanes import Lane, lanes_of
from ledger.task_view.lateness import Lateness, causes, lateness_of
from ledger.task_view.sheets import sheets_of
from ledger.task_view.turns import Child, Row, pages_of, positions_in, positions_of, work_of

STYLES = ("task.css", "task-picture.css", "task-turns.css")


@dataclass(frozen=True)
class Result:
    """An answer with its task's lane."""

    lane: Lane
    answer: Answer
    lateness: Lateness


class TaskView:
    """A task with its findings, one sheet of its timeline and one page of its turns. A file has them all."""

    def __init__(
        self,
        traced: TracedSession,
        findings: Findings,
        *,
        served: bool,
        sheet: int | None = None,
        page: int = 1,
        at: int | None = None,
    ) -> None:
        """`at` is the position of an entry to show. It decides the page, if the turns have it."""
        self.trace, self.session, self.findings = traced.trace, traced.session, findings
        self.served, self.at = served, at
        self.members = [member for _, member in self.trace.walk()]
        self.lanes = lanes_of(self.trace)
        self.numbers = {member.task: number for number, member in enumerate(self.members, 1)}
        self.sheets = list(sheets_of(self.lanes, findings.subjects))
        self.sheet_of = {
            lane.task: number for number, each in enumerate(self.sheets, 1) for lane in each.lanes
        }
        urgent = (self.sheet_of.get(self.owners.get(position, "")) for position in self.attention)
        self.sheet = min(sheet or next(filter(None, urgent), 1), len(self.sheets))
        self.pages = pages_of(self.trace, self.session, paged=served)
        self.page_of = {
            position: number for number, each in enumerate(self.pages, 1) for position in positions_in(each)
        }
        self.page = min(page if at is None else self.page_of.get(at, page), len(self.pages))

    @property
    def title(self) -> str:
        lane = self.lanes[self.trace.task]
        return self.trace.title or lane.purpose or lane.name

    @cached_property
    def results(self) -> list[Result]:
        """All answers, the most urgent first."""
        found = (
            Result(lane, each, lateness_of(each)) for lane in self.lanes.values() for each in lane.answers
        )
        return sorted(found, key=lambda result: result.lateness.urgency)

    @cached_property
    def untimely(self) -> dict[int, int]:
        """The answers that are or may be late, by position, each with its number in their list."""
        positions = (each.answer.position for each in self.results if each.answer.late is not False)
        return {position: number for number, position in enumerate(positions, 1)}

    @cached_property
    def owners(self) -> dict[int, str]:
        """The task of each instruction, call and answer."""
        drawn = ((mark, lane.task) for lane in self.lanes.values() for mark in lane.marks)
        return {mark.position: task for mark, task in drawn if mark.kind in ("revision", "call", "return")}

    @property
    def attention(self) -> list[int]:
        """The entries that the picture should open on, the most urgent first."""
        return [*self.findings.subjects, *self.untimely]

    @cached_property
    def gaps(self) -> dict[str, list[Trace]]:
        """Each warning about the record, with the tasks that have it."""
        tasks: dict[str, list[Trace]] = {}
        for member in self.members:
            for warning in member.warnings:
                tasks.setdefault(warning, []).append(member)
        return tasks

    @cached_property
    def unreadable(self) -> Counter[str]:
        """How many instructions and calls were "erased" or "not captured", which the rules cannot read."""
        states = Counter(each.instructions_state for task in self.members for each in task.revisions)
        calls = [call for task in self.members for call in task.tool_calls]
        erased = states["erased"] + sum(call.arguments_erased for call in calls)
        withheld = states["not_captured"] + sum(call.withheld and call.arguments is None for call in calls)
        return +Counter({"erased": erased, "not captured": withheld})

    def authority(self, task: Trace) -> tuple[list[str], list[Column]]:
        parent = self.lanes.get(task.parent or "")
        above = parent and (parent.trace or self.trace._ancestors[0])
        return table_of(task, above.authority if above else None)

    def is_open(self, row: Call | Child) -> bool:
        """Whether a row comes unfolded: it was asked for, or has the call that an open finding is about."""
        calls = row.calls if isinstance(row, Child) else [row]
        is_wanted = self.at is not None and self.at in positions_of(row)
        return is_wanted or any(call.position in self.findings.subjects for call in calls)

    def values(self, *, full: bool) -> dict[str, object]:
        """The values of task-view.html.jinja, except `actions`."""
        helpers = {"causes": causes, "lateness_of": lateness_of, "output_of": output_of, "phrases": phrases}
        rows = {"kind_of": _kind_of, "arguments_of": _arguments_of, "work_of": work_of}
        return {"view": self, "trace": self.trace, "served": self.served, "full": full} | helpers | rows


def as_file(
    traced: TracedSession, findings: Findings, *, full: bool = False, caveats: Sequence[str] = ()
) -> str:
    templates = html_templates("ledger.task_view")
    styles = stylesheet(templates, "base.css", *STYLES)
    return templates.get_template("task-file.html.jinja").render(
        TaskView(traced, findings, served=False).values(full=full),
        caveats=caveats,
        made_at=datetime.now(UTC),
        styles=styles,
        styles_hash=hash_of(styles),
    )


def _kind_of(row: Row) -> str:
    return {Call: "call", Child: "child", Arrival: "arrival", Answer: "answer"}[type(row)]


def _arguments_of(call: Call) -> Arguments:
    return arguments_of(call.tool, call.arguments, call.targets or () if call.effect == "write" else ())
