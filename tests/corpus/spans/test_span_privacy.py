from datetime import UTC, datetime

import pytest

from ledger import Ledger
from ledger.integrity import backups, erasure, holds
from ledger.integrity.selecting import ByAge, ByPerson, ByTask, ByText
from support.spans import TRACE, agent, by_agent, edited, send, stored_bytes, tool

PRIVATE = "the patient is Zebulon"
LEAD = agent(1, None, 0, 9, "lead", "Ship it.", more={"user.id": "ada"})
CALL = tool(2, 1, 1, 5, "review")
CHILD = agent(3, 2, 2, 4, "reviewer", PRIVATE, PRIVATE)
SELECTIONS = {
    "text": lambda log: ByText(log, "zebulon"),
    "age": lambda log: ByAge(datetime(2030, 1, 1, tzinfo=UTC)),
    "task": lambda log: ByTask(log, log.spans.tasks_in(TRACE)),
    "person": lambda log: ByPerson(log, "ada"),
}


def erase(ledger, way):
    return erasure.erase(ledger._log, SELECTIONS[way], with_copies=False, reason="Asked.", person=None)


@pytest.mark.parametrize("way", SELECTIONS)
def test_erasure_reaches_waiting_spans_and_resending_brings_nothing_back(ledger, way):
    send(ledger, LEAD, CHILD)
    assert PRIVATE.encode() in stored_bytes(ledger)
    assert erase(ledger, way).spans == 1
    for each in (CHILD, CALL, CHILD):
        send(ledger, each)
    assert by_agent(ledger)["reviewer"].revisions[0].instructions is None
    assert PRIVATE.encode() not in stored_bytes(ledger)


def test_an_erased_span_does_not_come_back_as_a_change(ledger):
    send(ledger, LEAD, CALL, CHILD)
    erase(ledger, "text")
    assert send(ledger, CHILD, edited(CHILD, {"gen_ai.agent.name": "another"})).added == []
    assert PRIVATE.encode() not in stored_bytes(ledger)


def test_an_erased_span_does_not_come_back_in_another_role(ledger):
    send(ledger, LEAD, tool(2, 1, 1, 5, "review", PRIVATE))
    erase(ledger, "text")
    assert send(ledger, agent(2, 1, 1, 5, "reviewer", PRIVATE)).added == []


def test_a_hold_protects_the_waiting_spans_of_its_trace(ledger):
    send(ledger, LEAD, CHILD)
    holds.place(ledger._log, TRACE, reason="A case.", person=None)
    receipt = erase(ledger, "text")
    assert (receipt.spans, receipt.originals, receipt.held) == (0, 0, 2)  # The span, and its original.


def test_a_waiting_span_is_redacted(ledger):
    key = "ghp_" + "a1B2c3" * 6
    arguments = {"gen_ai.tool.call.arguments": '{"password": "hunter2hunter2"}'}
    send(ledger, tool(2, 1, 1, 2, key, f"found {key}", more=arguments), agent(3, 2, 1, 2, key))
    assert key.encode() not in stored_bytes(ledger)
    assert b"hunter2" not in stored_bytes(ledger)
    send(ledger, LEAD)
    assert ledger.trace(TRACE).tool_calls[0].output.startswith("found [REDACTED:")


def test_a_waiting_span_keeps_only_structure_if_the_settings_say_so(ledger):
    ledger.home.mkdir()
    (ledger.home / "settings.toml").write_text("[redaction]\nstructure_only = true\n")
    send(ledger, CHILD, tool(2, 1, 1, 5, "review", PRIVATE, more={"ledger.targets": [PRIVATE]}))
    assert PRIVATE.encode() not in stored_bytes(ledger)
    send(ledger, LEAD)
    lead = ledger.trace(TRACE)
    assert (lead.tool_calls[0].withheld, lead.children[0].results[0].delivered) == (True, True)


def test_a_backup_holds_waiting_spans(ledger, tmp_path):
    send(ledger, CALL, CHILD)
    backups.back_up(ledger.home, tmp_path / "backup")
    backups.restore(tmp_path / "backup", tmp_path / "restored")
    with Ledger.open(tmp_path / "restored") as restored:
        send(restored, LEAD)
        assert by_agent(restored)["reviewer"].results[0].text == PRIVATE
