"""The output of `ledger turns`: each instruction, and below it what happened, in order."""

from collections import Counter
from itertools import groupby

from ledger.chain.model import Answer, Call, Withdrawal
from ledger.chain.turns import Arrival, Delegation, Session, Turn
from ledger.render import phrases
from ledger.render.statuses import status
from ledger.render.text import UNREADABLE, counted, short_id

from ..terminal import Page, clipped, local_time
from . import words
from .answers import verdict

_LABEL_WIDTH = 10
_MARGIN = 2 + _LABEL_WIDTH
_CALLS_SHOWN = 6
_TOOLS_NAMED = 3
_CHILD_LENGTH = 100
_CHARACTERS_IN_RANGE = 2000


def show_turns(session: Session, *, full: bool, in_range: bool) -> None:
    """Print the turns. Those of a range come with every call, and with more of their words."""
    with Page(full=full) as page:
        _TurnsView(page, session, is_detailed=full or in_range).show()


class _TurnsView:
    """Lays out a session's turns on a page."""

    def __init__(self, page: Page, session: Session, *, is_detailed: bool) -> None:
        self._page, self._session, self._is_detailed = page, session, is_detailed
        self._has_hidden_calls = False

    def show(self) -> None:
        page, session = self._page, self._session
        title = f": {page.brief(session.title)}" if session.title else ""
        page.heading(f"Task {short_id(session.task)}, {page.brief(session.agent or 'unknown')}{title}")
        facts = [counted(session.revisions, "turn"), status(session.status, session.active_at)]
        facts += [f"child of {short_id(session.parent)}"] if session.parent else []
        facts += [f"in {page.brief(session.project)}"] if session.project else []
        page.row("", ", ".join(facts), indent=0, style="dim")
        for turn in session.turns:
            self._turn(turn)
        if self._has_hidden_calls:
            page.blank()
            page.row("", f"For every call of a turn: ledger turns {short_id(session.task)} NUMBER", indent=0)

    def _turn(self, turn: Turn) -> None:
        self._instructions(turn)
        again = {each.task for each in turn.follow_ups}
        for is_call, steps in groupby(turn.steps(), lambda step: isinstance(step, Call)):
            if is_call:
                self._calls([step for step in steps if isinstance(step, Call)])
                continue
            for step in steps:
                if isinstance(step, Delegation):
                    self._child(turn, step, "follow-up" if step.task in again else "child")
                elif isinstance(step, Arrival):
                    self._arrival(turn, step)
                elif isinstance(step, Answer):
                    self._row("answer", self._words(step.text, _state(step)), step.position, "green")
                    self._caveats(step)

    def _instructions(self, turn: Turn) -> None:
        page = self._page
        if turn.revision is None:
            page.heading("Turn 0: under an unknown revision")
            return
        facts = [f"Turn {turn.revision}", local_time(turn.time) if turn.time else "time unknown"]
        facts.append(f"from {phrases.AUTHORS.get(turn.author or '', 'an unknown author')}")
        if turn.label:
            facts.append(f"labelled {page.quote(turn.label)}")
        if self._session.parent:
            facts.append(f"under {phrases.revision(turn.parent_revision)} of the parent")
        page.heading(", ".join(facts), turn.position)
        page.row("", self._words(turn.instructions, turn.instructions_state))
        self._withdrawal(turn.withdrawn)

    def _withdrawal(self, withdrawal: Withdrawal | None, indent: int = 2) -> None:
        if withdrawal:
            text = phrases.withdrawal(withdrawal, self._page.quote)
            self._row("WITHDRAWN", text, withdrawal.position, "bold red", indent)

    def _calls(self, calls: list[Call]) -> None:
        half = _CALLS_SHOWN // 2
        hidden = [] if self._is_detailed or len(calls) <= _CALLS_SHOWN + 1 else calls[half:-half]
        for call in calls[:half] if hidden else calls:
            self._call(call)
        if hidden:
            self._has_hidden_calls = True
            self._page.row("", f"… {_tally(hidden)}", indent=_MARGIN, style="dim")
            for call in calls[-half:]:
                self._call(call)

    def _call(self, call: Call) -> None:
        page, outcome = self._page, phrases.outcome(call)
        if page.full:
            text = f"{call.tool} {phrases.call_subject(call, full=True)}"
        else:
            text = clipped(f"{call.tool} {phrases.call_gist(call, self._session)}", page.room(_MARGIN))
        self._row(outcome, text, call.position, words.outcome_style(outcome))
        if page.full:
            words.returned(page, call, indent=_MARGIN)

    def _child(self, turn: Turn, child: Delegation, label: str) -> None:
        page = self._page
        facts = [status(child.status, child.active_at)]
        facts.append(counted(child.calls, "call") if child.calls else "no call recorded")
        facts += [f"{counted(child.tasks_below, 'task')} below it"] * bool(child.tasks_below)
        self._row(label, f"{self._name(child)}: {', '.join(facts)}", child.position, "cyan")
        if child.purpose:
            page.row("for", page.brief(child.purpose), indent=_MARGIN, label_width=6)
        for told in child.revisions:
            text = self._childs_words(told.instructions, told.instructions_state)
            page.row("told", text, told.position, indent=_MARGIN, label_width=6)
            self._withdrawal(told.withdrawn, _MARGIN)
        for answer in child.results:
            self._answer_elsewhere(turn, answer)
        if child.waiting_below:
            waiting = f"Results below it that wait for a verdict: {child.waiting_below:,}"
            page.row("", waiting, indent=_MARGIN, style="bold red")

    def _answer_elsewhere(self, turn: Turn, answer: Answer) -> None:
        """A child's answer that did not arrive in the turn that asked for it. Others have their own row."""
        arrived_in = self._session.arrived_in
        if answer.result not in arrived_in:
            fate = phrases.DELIVERY[answer.delivered] + " to another task" * bool(answer.delivered)
        elif arrived_in[answer.result] != turn.revision:
            fate = f"arrived in turn {arrived_in[answer.result] or 0}"
        else:
            return
        text = f"{self._childs_words(answer.text, _state(answer))}, {fate}"
        self._page.row("said", text, answer.position, indent=_MARGIN, label_width=6)
        if answer.result not in arrived_in:
            self._caveats(answer)

    def _arrival(self, turn: Turn, arrival: Arrival) -> None:
        answer = arrival.result
        asked = f"turn {arrival.asked_under}" if arrival.asked_under else "an unknown turn"
        origin = "" if arrival.asked_under == turn.revision else f", asked in {asked}"
        text = f"{self._name(arrival)}{origin}: {self._childs_words(answer.text, _state(answer))}"
        self._row("from", text, answer.position, "cyan")
        self._caveats(answer)

    def _caveats(self, answer: Answer) -> None:
        page = self._page
        notes = ["PARTIAL"] * (answer.complete is False)
        if answer.needs_verdict:
            notes.append("LATE, and waits for a verdict")
        elif answer.late is not False:
            notes.append("late" if answer.late else "may be late")
        if notes:
            style = "bold red" if answer.needs_verdict else "yellow"
            page.row("", "; ".join(notes), indent=_MARGIN, style=style)
        if given := answer.reconciliation or answer.disregarded_verdict:
            page.row("", f"Verdict: {verdict(page, answer)}", given.position, indent=_MARGIN)

    def _words(self, text: str | None, state: str | None) -> str:
        """The task's own instructions or answer. In a range they keep their lines."""
        if text is None or self._page.full or not self._is_detailed:
            return words.instructions(self._page, text, state)
        rest = len(text) - _CHARACTERS_IN_RANGE
        kept = text[:_CHARACTERS_IN_RANGE].replace("\r\n", "\n").replace("\t", "    ")
        return f'"{kept}' + f"… ({rest:,} more characters)" * (rest > 0) + '"'

    def _childs_words(self, text: str | None, state: str | None) -> str:
        if text is None:
            return UNREADABLE[state]
        return self._page.quote(text) if self._is_detailed else f'"{clipped(text, _CHILD_LENGTH)}"'

    def _name(self, child: Delegation | Arrival) -> str:
        return f"{self._page.brief(child.agent or 'unknown')} {short_id(child.task)}"

    def _row(self, label: str, text: str, position: int | None, style: str, indent: int = 2) -> None:
        self._page.row(label, text, position, indent=indent, label_width=_LABEL_WIDTH, label_style=style)


def _state(answer: Answer) -> str:
    return "erased" if answer.erased else "not_captured"


def _tally(calls: list[Call]) -> str:
    """How many calls there are of each tool, and how many went wrong."""
    tools = Counter(call.tool for call in calls).most_common()
    named = [f"{number:,} {clipped(tool, 30)}" for tool, number in tools[:_TOOLS_NAMED]]
    others = sum(number for _, number in tools[_TOOLS_NAMED:])
    outcomes = Counter(map(phrases.outcome, calls))
    wrong = [
        f"{outcomes[key]:,} {word}"
        for key, word in (("denied", "denied"), ("error", "failed"))
        if outcomes[key]
    ]
    named += [counted(others, "other")] * bool(others)
    return "; ".join([f"{len(calls):,} more: {', '.join(named)}", *wrong])
