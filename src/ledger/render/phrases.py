"""The phrases about a trace that the terminal and the task view share."""

import json
from collections.abc import Callable, Iterator

from ledger.chain.model import Answer, Call, Link, Reconciliation, Revision, Spawn, Withdrawal
from ledger.chain.summary import Identity, TaskSummary
from ledger.events import Envelope
from ledger.render.text import UNREADABLE, short_id

AUTHORS = {"human": "a human", "agent": "an agent", "schedule": "a schedule"}
YES_NO = {True: "yes", False: "no", None: "unknown"}
_SAID = {"human": "The human said", "agent": "An agent said", "schedule": "A schedule said", None: "Said"}
DELIVERY = {True: "delivered", False: "not delivered", None: "delivery unknown"}
_LATENESS = {True: "late", False: "not late", None: "unknown whether late"}
_NOT_CAPTURED = UNREADABLE["not_captured"]
# The arguments that say most about a call, the best first.
_TELLING_ARGUMENTS = ("command", "cmd", "pattern", "query", "skill", "subject", "description")


def revision(number: int | None) -> str:
    return f"revision {number}" if number else "an unknown revision"


def name(link: Link) -> str:
    return link.agent or f"task {short_id(link.task)}"


def about(task: TaskSummary) -> str:
    """What a task is called in a list: by its title, its purpose or its first instructions."""
    return task.title or task.purpose or task.instructions or task.agent or f"task {short_id(task.task)}"


def why_late(answer: Answer, link: Link) -> str:
    whose = "its own" if link is answer.chain[0] else f"{name(link)}'s"
    asked = (
        f"This answer of {name(answer.chain[0])} {'is' if answer.late else 'may be'} late:"
        f" it was asked under {revision(link.revision)} of {whose} instructions"
    )
    if link.late is None and link.revision and link.in_force == link.revision:
        return f"{asked}, and the record may lack later ones."
    if answer.delivered is False:
        return f"{asked} and has not been delivered. In force now is {revision(link.in_force)}."
    if answer.delivered is None:
        changed = ", which changed before it was returned" if answer.late else ""
        return f"{asked}{changed}. The source cannot say whether or when it was delivered."
    inferred = " That order is inferred from the sources' clocks." if link.late_basis == "inferred" else ""
    return f"{asked} and delivered under {revision(link.in_force)}.{inferred}"


def origin(given: Revision, *, in_child: bool) -> list[str]:
    """Notes on where a revision came from. The usual author, the human or the parent, is not mentioned."""
    is_usual = given.author == ("agent" if in_child else "human")
    notes = [f"from {AUTHORS[given.author]}"] if given.author and not is_usual else []
    return notes + [f"sent under {revision(given.parent_revision)} of the parent"] * in_child


def who_said(link: Link) -> str:
    authors = {each.author for each in link.since}
    who = _SAID[authors.pop() if len(authors) == 1 else None]
    return f"{who} {'in between' if link.in_force else 'afterwards'}"


def state(answer: Answer) -> str:
    to_human = " to the human" if len(answer.chain) == 1 else ""
    completeness = {True: "complete", False: "PARTIAL", None: "completeness unknown"}[answer.complete]
    inferred = " (inferred from clocks)" if answer.late_basis == "inferred" else ""
    return f"{completeness}, {DELIVERY[answer.delivered]}{to_human}, {_LATENESS[answer.late]}{inferred}"


def withdrawal(given: Withdrawal, quote: Callable[[str], str]) -> str:
    reason = "for an unknown reason" if given.reason is None else f"because {quote(given.reason)}"
    return f"by {given.person or 'an unknown person'}, {reason}"


def judge(given: Reconciliation) -> str:
    """Who gave a verdict. An agent's is never shown under the name of the person that it works for."""
    if given.author == "agent":
        return "the agent"
    return given.person or ("a person" if given.author else "somebody")


def authentication(given: Reconciliation) -> str:
    return f"authenticated as {given.reviewer}" if given.authenticated else "not authenticated"


def disregarded(given: Reconciliation, quote: Callable[[str], str]) -> str:
    return f"none that counts, as the policy requires a person's. Given was: {verdict(given, quote)}"


def verdict(given: Reconciliation, quote: Callable[[str], str]) -> str:
    reason = f", because {quote(given.reason)}" if given.reason else ""
    outdated = ". It does not cover the later revisions." * given.outdated
    by = f"by {judge(given)} against {revision(given.revision)}"
    return f"{given.verdict.replace('_', ' ')}, {by}{reason} ({authentication(given)}){outdated}"


def envelope_rows(envelope: Envelope) -> Iterator[tuple[str, str]]:
    yield from (("Finding", finding) for finding in envelope.findings)
    for cited in envelope.evidence:
        yield "Evidence", ", ".join(filter(None, (cited.name, cited.locator, cited.uri, cited.digest)))
    yield from (("Checked", check) for check in envelope.checks)
    yield from (("Open", question) for question in envelope.open_questions)
    if envelope.artifact_revision:
        yield "Artifact", envelope.artifact_revision
    if envelope.revision is not None:
        yield "Reports", f"revision {envelope.revision}"


def manner(spawn: Spawn) -> str:
    ground = {True: ", in the background", False: ", in the foreground", None: ""}[spawn.background]
    return f"{spawn.via.replace('_', ' ')}{ground}, under {revision(spawn.parent_revision)} of the parent"


def terms(spawn: Spawn) -> Iterator[tuple[str, str | None]]:
    if spawn.withheld:
        yield "Terms", _NOT_CAPTURED
    yield "Purpose", spawn.purpose
    yield "Accept if", spawn.acceptance
    if contract := spawn.contract:
        budget = contract.max_bytes is not None and f"at most {contract.max_bytes:,} bytes"
        yield "Result as", ", ".join(filter(None, (contract.format, budget or None)))
    if restated := spawn.restatement:
        yield "Goal", restated.goal
        yield "Superseded", "; ".join(restated.superseded)
        yield "Allowed", "; ".join(restated.allowed_actions)


def outcome(call: Call) -> str:
    return call.outcome or ("no return" if call.returned_position is None else "unknown")


def call_subject(call: Call, *, full: bool) -> str:
    if call.targets and not (full and call.arguments):
        return ", ".join(call.targets)
    if call.arguments_erased:
        return UNREADABLE["erased"]
    if call.arguments is None and call.withheld:
        return _NOT_CAPTURED
    return as_text(call.arguments) if call.arguments not in (None, {}) else ""


def call_gist(call: Call, task: Identity) -> str:
    """What a call was about: its command or query, and its files as seen from the task's project."""
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    telling = [as_text(arguments[name]) for name in _TELLING_ARGUMENTS if arguments.get(name)][:1]
    telling = [each.removeprefix(f"cd {task.project} && ") for each in telling]
    files = ", ".join(in_project(target, task.project) for target in call.targets or ())
    return " in ".join(filter(None, (*telling, files))) or call_subject(call, full=False)


def in_project(path: str, project: str | None) -> str:
    """A path as seen from a project. One outside it stays as it is."""
    return (project and path.removeprefix(f"{project.rstrip('/')}/")) or path


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def why_no_verdict(answer: Answer) -> str:
    """Why a late answer without a verdict is not known to need one."""
    if reason := doubt(answer):
        return f"{reason}, so whether it needs a verdict is unknown."
    if _changes(answer):
        return "A later answer replaced it before anybody saw it, so it needs no verdict."
    return "Nothing said in between changes the work, so it needs no verdict."


def doubt(answer: Answer) -> str | None:
    """Why a late answer that is not known to need a verdict may need one all the same."""
    changes = _changes(answer)
    if any(each.instructions_state == "erased" for each in changes):
        return "What was said in between is erased"
    if any(link.has_gap for link in answer.chain):
        return "The record has a gap in between"
    return "A change may have come before it arrived" if changes and answer.delivered is not False else None


def _changes(answer: Answer) -> list[Revision]:
    return [each for link in answer.chain for each in link.since if each.substantive]
