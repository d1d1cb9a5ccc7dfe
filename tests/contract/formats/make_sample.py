"""Stores a small ledger of the present format, once.

PYTHONPATH=tests python tests/contract/formats/make_sample.py
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from ledger import Ledger
from ledger.events import event_id
from ledger.events.originals import archive_of_task
from ledger.ingest.originals.chunks import Chunk, store
from ledger.store.format import FORMAT
from support import writers
from support.command import Command
from support.postgres import Postgres, find_programs
from support.spans import agent, send, tool

READS = {"effects": ["read"], "read_paths": ["src"]}
LATE = {"assessment": "Commas are handled.", "findings": ["NUL \0 and \ud83d stay."], "revision": 1}


def events(cited):
    def event(kind, task, **fields):
        return {"kind": kind, "task": task, "id": fields.pop("id", None) or event_id(task, kind), **fields}

    return [
        event("task.started", "lead", agent="lead", project="/work", person="user-1", host="host-1"),
        event(
            "task.revised", "lead", id="first", instructions="The input is comma-separated.", author="human"
        ),
        event("task.spawned", "lead", child="reviewer", context={"choice": "fresh"}, authority=READS),
        event("task.started", "reviewer", agent="reviewer", parent="lead", source_id="agent-7"),
        event("task.described", "reviewer", model="model-1", effective=READS),
        event("task.revised", "reviewer", instructions="Check the commas.", parent_revision="first"),
        event("task.revised", "lead", id="second", instructions="It is tab-separated.", author="human"),
        event("tool.called", "reviewer", id="call", tool="read", effect="read", arguments={"n": 2**70}),
        event("tool.returned", "reviewer", call="call", outcome="ok", output="compressed " * 200),
        event("usage.recorded", "reviewer", input_tokens=900, output_tokens=40),
        event("result.returned", "reviewer", id="answer", envelope=LATE | {"evidence": [cited]}),
        event("task.ended", "reviewer", status="completed"),
        event("result.delivered", "lead", result="answer", revision="second"),
        event("result.reconciled", "lead", result="answer", revision="second", verdict="applicable"),
        event("result.accepted", "lead", result="answer", revision="second"),
        event("task.started", "private", agent="other", person="user-2"),
        event("task.revised", "private", id="erased", instructions="To be erased."),
        event("task.rewound", "busy"),
        event("source.changed", "private", event="erased", found="Edited."),
        event("source.damaged", "busy", reason="Cut short."),
        event("events.dropped", "busy", count=2, revisions=1),
        event("finding.acknowledged", "busy", finding="f1", rule="events-dropped", reason="Known."),
        # Enough for a stored subtree.
        *(event("usage.recorded", "busy", id=f"usage-{number}") for number in range(240)),
        event("event.retracted", "busy", event="usage-0", reason="A mistake."),
    ]


def keep_a_line(ledger, task):
    """An import would put a path of this machine into the sample."""
    chunk, line, path = Chunk(), b'{"type": "note"}\n', f"/logs/{task}.jsonl"
    chunk.add(line, line)
    packed = chunk.packed(task=archive_of_task(task), tasks=(task,), runtime="chat", path=path, log=path)
    with ledger._log.transaction() as transaction:
        store(transaction, [packed], writer="import:chat")


def fill(cli, home, sample):
    with Ledger.open(home, url="") as ledger:
        cited = ledger._log.keep_evidence(b"FAILED quoted\n", task="reviewer", writer="recorder")
        cli("append", stdin="\n".join(map(json.dumps, events(cited.model_dump(exclude_none=True)))))
        send(
            ledger, agent(1, None, 0, 9, "spanned", "Go.", "Gone."), tool(3, 2, 1, 2, "waits", "For span 2.")
        )
        for task in ("reviewer", "private"):
            keep_a_line(ledger, task)
        for taken_back in ("second", "first"):
            retraction = {
                "kind": "event.retracted",
                "task": "lead",
                "event": taken_back,
                "reason": "Foreign.",
            }
            writers.send(ledger, "laptop", retraction)
        (vouched,) = writers.send(
            ledger, "laptop", {"kind": "task.ended", "task": "lead", "status": "completed"}
        )
    cli("confirm", vouched, "--reason", "It did end.", "--by", "user-1")
    cli("hold", "private", "--reason", "A case.", "--by", "user-1")
    cli("hold", "private", "--release", "--reason", "Closed.", "--by", "user-1")
    cli("erase", "private", "--reason", "Asked for.", "--by", "user-1", "--yes")
    cli("bundle", "lead", "--originals", "-o", sample / "bundle.zip", USER="user-1")
    cli("token", "create", "auditors", "read", "--project", "/work")
    cli("token", "revoke", "auditors")


def main():
    sample = Path(__file__).with_name(str(FORMAT))
    sample.mkdir()  # A format's sample is never made again.
    with tempfile.TemporaryDirectory() as scratch, Postgres(programs := find_programs()) as postgres:
        home, url = Path(scratch, "home"), postgres.new_database()
        fill(cli := Command(home, scratch), home, sample)
        (sample / "checkpoint").write_text(cli("checkpoint").stdout)
        (sample / "key").write_text(cli("key").stdout)
        traces = {task: cli.json("trace", task) for task in ("lead", "private")}
        (sample / "traces.json").write_text(json.dumps(traces, indent=1) + "\n")
        cli("backup", sample / "backup.zip")
        shutil.copyfile(home / "ledger.db", sample / "ledger.db")
        Command(Path(scratch, "team"), scratch, url)("restore", sample / "backup.zip")
        dump = subprocess.check_output([programs / "pg_dump", "--inserts", "--no-owner", url], text=True)
        statements = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]
        (sample / "postgresql.sql").write_text("\n".join(statements) + "\n")


if __name__ == "__main__":
    main()
