"""The checks. Each yields what should hold, what was found, and what was expected."""

import json
import re
from collections.abc import Iterator

from story import CHANGE, EDITED, FIRST, LAST_REPLY, ORIGINAL, REASON, ROLE, Case, Session, ledger

Check = tuple[str, object, object]
_NOTE = re.compile(r"\[ledger\].*?is superseded", re.DOTALL)


def of_model(session: Session) -> Iterator[Check]:
    """By the requests that reached the scripted model, whatever the logs say."""
    case, seen = session.case, session.seen()
    for (agent, requests), text in zip(seen["requests"].items(), case.answers, strict=False):
        whose = "the parent's" if agent == "main" else f"the {agent}'s"
        answer = _first_with(text, requests)
        yield (
            f"the session kept to its script, and {whose} model got the answer",
            (seen["on_script"], answer is not None),
            (True, True),
        )
        yield from _of_notes(case, whose, requests, answer)


def _of_notes(case: Case, whose: str, requests: list[str], answer: int | None) -> Iterator[Check]:
    noted = _first_with("[ledger]", requests)
    if case.said == "ok":
        yield f'{whose} model got no note after "ok"', noted, None
        return
    quoted = [[text for text in (FIRST, CHANGE) if text in note] for note in _NOTE.findall(requests[-1])]
    yield f"{whose} model got one note, which quotes both instructions", quoted, [[FIRST, CHANGE]]
    # Vibe has no hook for prompts, so an idle parent's note comes with its next tool output.
    # Gemini CLI logs the human's words only after the answer's hook.
    lag = int((case.runtime, case.parent) in (("vibe", "idle"), ("gemini-cli", "foreground")))
    in_time = None not in (noted, answer) and noted <= answer + lag
    yield f"the note came no later than the {'next tool output' if lag else 'answer'}", in_time, True


def of_trace(session: Session) -> Iterator[Check]:
    """Only hooks have written to the ledger so far."""
    top = _ask(session, "trace", session.seen()["source_id"])
    yield (
        "the hooks recorded the session up to its last reply",
        (top["runtime"], _all("instructions", top["revisions"]), _all("text", top["results"])[-1:]),
        (session.case.runtime, session.case.messages, [LAST_REPLY]),
    )
    answers = [answer for child in _below(top) for answer in child["results"]]
    yield (
        "the trace shows the answer as delivered and late",
        [(answer["text"], answer["delivered"], answer["late"]) for answer in answers],
        [(text, True, True) for text in session.case.answers],
    )
    yield "the trace shows the definition at the spawn, not the edited file", *_definition(session, top)


def of_verdict(session: Session) -> Iterator[Check]:
    """The parent named the result as the note did, gave its verdict, and then ran a command."""
    source_id, told = session.seen()["source_id"], session.seen()["requests"]["main"][-1]
    (answer,) = (
        answer for child in _ask(session, "trace", source_id)["children"] for answer in child["results"]
    )
    given = answer["reconciliation"]
    audit = json.loads(ledger(session.home, session.ledger_home, "audit", source_id, "--json", check=False))
    late = sorted(each["rule"] for each in audit["findings"] if "late" in each["rule"])
    if session.case.said == "refused":
        yield "the tool told the model why it refused", "requires a person's verdict" in told, True
        yield "the answer still needs a verdict", (given, answer["needs_verdict"]), (None, True)
        yield "the audit finds the late answer", "late-result" in late, True
        return
    yield "the model got the tool's reply", "against_turn" in told, True
    yield (
        "the verdict is recorded as an agent's, and covers the change",
        given
        and (given["author"], given["person"], given["reason"], given["revision"], answer["needs_verdict"]),
        ("agent", None, REASON, len(session.case.messages), False),
    )
    yield "the audit finds nothing about the late answer", late, []


def of_ledger(sessions: list[Session]) -> Iterator[Check]:
    runtimes = sorted({session.case.runtime for session in sessions})
    status = _ask(sessions[0], "status")
    sources = sorted({str(source["source"]) for source in status["sources"]})
    yield f"one ledger holds {', '.join(runtimes)}", sources, runtimes
    ran = sorted(hooks["runtime"] for hooks in status["hooks"] if hooks["last_run"])
    yield "status shows that the hooks ran, and no failure", (ran, status["hook_failures"]), (runtimes, [])
    yield "importing live gave no source.changed", _changed(status), 0

    for session in sessions:
        ledger(session.home, session.ledger_home, "import")
    yield "importing the finished logs gives no source.changed", _changed(_ask(sessions[0], "status")), 0


def _definition(session: Session, top: dict) -> tuple[object, object]:
    files = (
        path for folder in (".*", ".config/*") for path in session.home.glob(f"{folder}/agents/{ROLE}.*")
    )
    edited = [EDITED in path.read_text() for path in files]
    traced = [
        ((child["definition"] or {}).get("instructions"), child["authority"]["declared_after_the_fact"])
        for child in _below(top)
        if not child["children"]
    ]
    return (edited, traced), ([True], [(ORIGINAL, False)])


def _below(task: dict) -> list[dict]:
    return [each for child in task["children"] for each in (child, *_below(child))]


def _ask(session: Session, *words: str) -> dict:
    return json.loads(ledger(session.home, session.ledger_home, *words, "--json"))


def _first_with(text: str, requests: list[str]) -> int | None:
    return next((index for index, request in enumerate(requests) if text in request), None)


def _all(field: str, records: list[dict]) -> list:
    return [record[field] for record in records]


def _changed(status: dict) -> int | None:
    """None for an empty ledger, which proves nothing."""
    return sum(_all("changed", status["sources"])) if status["sources"] else None
