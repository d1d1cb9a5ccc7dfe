"""The output of `ledger trace`: late answers first, then the task's instructions, calls and answers."""

from ledger.chain.model import Spawn, Trace
from ledger.chain.trace import active_at, instructed_under
from ledger.render import phrases
from ledger.render.statuses import status
from ledger.render.text import counted, short_id

from ..terminal import Page, clipped, local_time
from . import words
from .answers import explain_late, show_answer

_DEEPEST_INDENT = 10
_LATE_SHOWN = 6
_WITHDRAWN_SHOWN = 6


def show_trace(task: Trace, *, full: bool, can_judge: bool = True) -> None:
    """Print a trace. `can_judge` is False for a bundle, whose positions differ from the reader's ledger's."""
    with Page(full=full) as page:
        _headline(page, task, can_judge)
        _withdrawals(page, task)
        _identity(page, task)
        if task.spawn:
            _spawn(page, task.spawn)
        _boundary(page, task)
        _instructions(page, task)
        _calls(page, task)
        for answer in page.some(task.results, 6, "results"):
            show_answer(page, answer)
        _corrections(page, task)
        _children(page, task)


def _headline(page: Page, task: Trace, can_judge: bool) -> None:
    members = [member for _, member in task.walk()]
    answers = [answer for member in members for answer in member.results]
    doubtful = [answer for answer in answers if answer.late is not False]
    doubtful.sort(
        key=lambda answer: (not answer.needs_verdict, answer.reconciliation is not None, not answer.late)
    )
    shown = doubtful if page.full else doubtful[:_LATE_SHOWN]
    for answer in shown:
        explain_late(page, answer, can_judge=can_judge)
    if hidden := doubtful[len(shown) :]:
        waiting = sum(answer.needs_verdict for answer in hidden)
        page.blank()
        page.row(
            "",
            f"… {len(hidden):,} more, {waiting:,} of them waiting for a verdict; --full shows them",
            indent=0,
        )
    if not answers:
        page.row("", f"No answer is recorded. The task's status: {_status(task)}.", indent=0, style="bold")
    elif not doubtful:
        counts = counted(len(answers), "answer") + " here and below" * bool(task.children)
        if any(member.warnings for member in members):
            page.row(
                "",
                f"No recorded answer is late ({counts}), but the record has gaps.",
                indent=0,
                style="bold yellow",
            )
        else:
            page.row("", f"Nothing is late: {counts}.", indent=0, style="bold green")


def _withdrawals(page: Page, task: Trace) -> None:
    """The withdrawn instructions of the task, of those below it, and those above that it worked under."""
    own = [(member.task, each) for _, member in task.walk() for each in member.revisions]
    found = [(owner, each) for owner, each in (*instructed_under(task), *own) if each.withdrawn]
    if found:
        page.heading("Withdrawn instructions")
    for owner, each in page.some(found, _WITHDRAWN_SHOWN, "instructions"):
        whose = "" if owner == task.task else f" of task {short_id(owner)}"
        text = words.instructions(page, each.instructions, each.instructions_state)
        page.row("", f"Revision {each.number}{whose}: {text}", each.position)
        if each.withdrawn:
            text = phrases.withdrawal(each.withdrawn, page.quote)
            page.row("WITHDRAWN", text, each.withdrawn.position, label_style="bold red")


def _status(task: Trace) -> str:
    return status(task.status, active_at(task)) if task.status == "running" else task.status


def _identity(page: Page, task: Trace) -> None:
    page.heading(f"Task {_name(task)}", task.position)
    state = _status(task).replace("running", "running, as far as the log knows")
    page.row(
        "Status", state + (f": {page.brief(task.end_reason)}" if task.end_reason else ""), task.end_position
    )
    described = task.definition.description if task.definition else None
    facts = {
        "Id": task.task,
        "Runtime": " ".join(filter(None, (task.runtime, task.source_id))),
        "Model": task.model,
        "Parent": task.parent,
        "Fork of": task.forked_from,
        "Started": ", ".join(filter(None, (local_time(task.started_at), task.person, task.host))),
        "Title": task.title,
        "Project": ", ".join(filter(None, (task.project, task.branch, task.commit))),
        "Described": described
        and described + " (read after the fact)" * bool(task.definition_after_the_fact),
    }
    for label, fact in facts.items():
        if fact:
            page.row(label, page.brief(fact))


def _corrections(page: Page, task: Trace) -> None:
    if not (task.corrected_by or task.corrections):
        return
    page.heading("Corrections")
    page.row("", "A later version read this log again, and corrected its record.", label_width=0)
    for each in page.some(task.corrections, 6, "corrections"):
        outcome = (
            "retracted" if each.corrected_position is None else f"replaced by #{each.corrected_position}"
        )
        page.row(each.kind, f"the earlier reading was {outcome}", each.position, label_width=18)


def _spawn(page: Page, spawn: Spawn) -> None:
    page.heading("Spawn", spawn.position)
    page.row("Via", phrases.manner(spawn))
    for label, text in phrases.terms(spawn):
        if text:
            page.row(label, page.brief(text))


def _boundary(page: Page, task: Trace) -> None:
    page.heading("Context and authority" if task.parent else "Authority")
    if task.parent:
        choice, *isolation = words.context(task.context)
        page.row("Context", choice, task.context_position)
        for line in isolation:
            page.row("", page.brief(line), indent=14)
    stated = task.authority
    for label, boundary, position, after_the_fact in (
        ("Declared", stated.declared, stated.declared_position, stated.declared_after_the_fact),
        ("Effective", stated.effective, stated.effective_position, False),
        ("May hand on", stated.delegable, stated.delegable_position, False),
    ):
        if position is not None or label != "May hand on":
            basis = "read after the fact" if after_the_fact else boundary.basis
            note = "" if basis in ("declared", "unknown") else f" ({basis})"
            page.row(label, page.brief(words.authority(boundary)) + note, position)


def _instructions(page: Page, task: Trace) -> None:
    page.heading("Instructions" if task.revisions else "No instructions are recorded")
    for each in page.some(task.revisions, 12, "revisions"):
        notes = ["WITHDRAWN"] * bool(each.withdrawn) + [f"labelled {each.label}"] * bool(each.label)
        notes += phrases.origin(each, in_child=bool(task.parent))
        text = words.instructions(page, each.instructions, each.instructions_state)
        page.row(
            str(each.number), text + f" ({'; '.join(notes)})" * bool(notes), each.position, label_width=4
        )


def _calls(page: Page, task: Trace) -> None:
    page.heading(f"Tool calls: {len(task.tool_calls) or 'none recorded'}")
    for call in page.some(task.tool_calls, 20, "calls"):
        outcome = phrases.outcome(call)
        style = words.outcome_style(outcome)
        decided = f", denied by {call.decided_by}" if call.decided_by and call.outcome == "denied" else ""
        text = f"{call.tool} ({call.effect}{decided}) {phrases.call_subject(call, full=page.full)}".rstrip()
        page.row(
            outcome, text if page.full else clipped(text, page.room(14)), call.position, label_style=style
        )
        if page.full:
            words.returned(page, call, indent=14)


def _children(page: Page, task: Trace) -> None:
    below = task.walk()[1:]
    if below:
        page.heading(f"Delegated to {counted(len(below), 'task')}")
    for depth, child in page.some(below, 30, "tasks"):
        late = sum(answer.late is True for answer in child.results)
        facts = [f"{child.context.choice} context", _status(child), counted(len(child.tool_calls), "call")]
        facts.append(counted(len(child.results), "result") + f" ({late} late)" * bool(late))
        position = child.spawn.position if child.spawn else child.position
        indent = 2 * min(depth, _DEEPEST_INDENT)
        page.row(
            short_id(child.task),
            f"{_name(child)}: {', '.join(facts)}",
            position,
            indent=indent,
            label_width=10,
        )


def _name(task: Trace) -> str:
    role = f" ({task.role})" if task.role and task.role != task.agent else ""
    return f"{task.agent or 'unknown'}{role}"
