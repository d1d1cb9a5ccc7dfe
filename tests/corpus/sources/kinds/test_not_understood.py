"""A record that was not understood may have been an instruction or a delivery."""

import json

import pytest

from support.traces import answers


def damage(agent):
    with agent.path.open("a") as file:
        file.write('{"type": "user", "mess\n')


def claude_story(main, at):
    at("before")
    child = main.spawn("Draft it.")
    child.answer("119 EUR")
    at("between")
    main.notify(child, "119 EUR")
    main.answer("Done.")
    at("after")
    return child


def codex_story(thread, at):
    at("before")
    child = thread.spawn("drafter", "Draft it.")
    child.finish("119 EUR")
    at("between")
    thread.mail("FINAL_ANSWER", child, "119 EUR")
    thread.finish("Done.")
    at("after")
    return child


RIDDLES = {
    "claude, damaged": ("main", claude_story, damage),
    "claude, new": ("main", claude_story, lambda main: main.record("voice-note", text="Use CHF.")),
    "claude, misshapen": ("main", claude_story, lambda main: main.user(7)),
    "codex, damaged": ("thread", codex_story, damage),
    "codex, new": ("thread", codex_story, lambda thread: thread.item("VoiceNote", text="Use CHF.")),
}


@pytest.mark.parametrize(("when", "late"), [("before", False), ("between", None), ("after", False)])
@pytest.mark.parametrize("riddle", RIDDLES)
def test_only_a_record_between_spawn_and_delivery_makes_lateness_unknown(request, trace, riddle, when, late):
    fixture, story, write = RIDDLES[riddle]
    parent = request.getfixturevalue(fixture)
    story(parent, lambda moment: moment == when and write(parent))
    session = trace(parent)
    assert answers(session.children[0]) == [("119 EUR", True, late)]
    assert session.warnings


def test_an_answer_that_is_late_anyway_stays_late(main, trace):
    child = claude_story(main, lambda moment: moment == "between" and (damage(main), main.prompt("Use CHF.")))
    assert answers(trace(child)) == [("119 EUR", True, True)]


def test_a_record_that_may_have_been_the_delivery_makes_that_unknown(main, trace):
    child = main.spawn("Draft it.")
    child.answer("119 EUR")
    damage(main)
    assert answers(trace(child)) == [("119 EUR", None, None)]


def test_a_notice_delivers_its_result_whatever_its_status_is_called(main, trace):
    child = main.spawn("Draft it.")
    child.answer("119 EUR")
    notice = f"<task-id>{child.id}</task-id><status>done</status><result>119 EUR</result>"
    main.user(f"<task-notification>{notice}</task-notification>")
    main.answer("Done.")
    assert answers(trace(child)) == [("119 EUR", True, False)]


def test_a_notice_in_an_unknown_form_may_have_been_the_delivery(main, trace):
    child = main.spawn("Draft it.")
    child.answer("119 EUR")
    main.user(json.dumps({"task": child.id, "result": "119 EUR"}), origin={"kind": "task-notification"})
    main.answer("Done.")
    assert answers(trace(child)) == [("119 EUR", None, None)]


def test_a_new_record_without_words_is_only_counted(main, ledger, tmp_path):
    child = claude_story(main, lambda moment: main.record("heartbeat", beats=3))
    assert ledger.import_logs(tmp_path).unrecognised == {"heartbeat": 3}
    assert answers(ledger.trace(child.id)) == [("119 EUR", True, False)]


def test_an_unknown_entry_of_vibes_makes_lateness_unknown(vibe, imported):
    child = vibe.spawn("drafter", "Draft it.")
    child.answer("119 EUR")
    vibe.add("voice-note", "note", text="Use CHF.")
    vibe.notify(child)
    vibe.answer("Done.")
    vibe.save()
    assert answers(imported(child)) == [("119 EUR", True, None)]
