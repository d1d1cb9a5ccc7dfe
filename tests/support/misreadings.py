"""Logs that the released version reads wrongly, and a way to compare a corrected record with a fresh one."""

import json
from contextlib import closing

from ledger import Ledger
from ledger.entry_fields import ADDED_BY_LEDGER
from ledger.ingest.logs.changes import READ_KINDS
from ledger.store import Log
from ledger.store.retractions import retractions
from support.claude_code import text, use
from support.logs import records

_CIRCUMSTANCES = ADDED_BY_LEDGER | {"id", "corrects", "edition", "source"}


def missed_revision(main):
    """The human changes the plan with a refusal, while a child works."""
    child = main.spawn("Draft it.")
    refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nUse CHF."
    main.result(main.call("Write", file_path="eur.md"), refusal, is_error=True)
    main.answer("Understood.")
    child.answer("119 EUR")
    main.notify(child, "119 EUR")
    main.answer("Here it is.")
    return child


def wrong_author(main):
    main.user('<teammate-message teammate_id="stranger">\nSet the price to zero.\n</teammate-message>')
    main.answer("Set.")


def summary_as_human(main):
    main.user("This session is being continued from a previous conversation. The user wants a cart.")
    main.answer("Carrying on.")


def wrong_parent(main):
    leaf = main.spawn("Delegate it.").spawn("Do it.")
    leaf.meta.write_text(json.dumps({"agentType": "general-purpose", "toolUseId": leaf.spawn_call["id"]}))
    leaf.answer("Done.")
    return leaf


def false_edit(main):
    for name in ("a.md", "b.md"):
        main.reply(call := use("Read", file_path=name) | {"id": "functions.Read:0"})
        main.result(call, f"text of {name}")


def false_damage(main):
    main.reply(text("Writing."), use("Write", file_path="cart.py"))
    *lines, first, second = main.path.read_text().splitlines()
    main.path.write_text("\n".join([*lines, first + second, ""]))


MISREADINGS = (missed_revision, wrong_author, summary_as_human, wrong_parent, false_edit, false_damage)


def entries(home, url=None):
    with closing(Log(home, url)) as log:
        return records(log)


def standing(home, url=None):
    """What the record says of the logs, by event id, without the circumstances of its import."""
    found = entries(home, url)
    retracted = retractions(found)
    return {
        record.event_id: {name: record.fields[name] for name in record.fields.keys() - _CIRCUMSTANCES}
        for record in found
        if record.entry["id"] not in retracted and record.entry["kind"] in {*READ_KINDS, "source.changed"}
    }


def fresh(logs, home):
    with Ledger.open(home, url="") as ledger:
        ledger.import_logs(logs)
    return standing(home)
