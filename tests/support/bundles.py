"""Makes bundles, takes them apart, and forges them under a key of its own."""

import json
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

from ledger import Envelope
from ledger.chain.scope import Scope
from ledger.chain.trace import build_trace
from ledger.chain.warehouse import Warehouse
from ledger.config.policy import Policy
from ledger.integrity.bundles import container
from ledger.integrity.bundles.making import make_bundle, task_spec
from ledger.integrity.bundles.pack import pack_spec
from ledger.integrity.bundles.tracing import build_from_bundle
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.merkle import hash_children, hash_leaf
from ledger.proofs.notes import Signer, to_base64
from ledger.proofs.proving import prove_inclusion, root_of
from ledger.store.entries import canonical
from ledger.store.payloads import commit

LONG_OUTPUT = "A long listing. " * 10_000
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
FORGER = Signer("forger", bytes(32))


def late_review(ledger, before_the_change=lambda finder: None):
    """Returns the id of a child with a late result and a child of its own. All else is PRIVATE."""
    lead = ledger.task("lead", "Review the parser.")
    with lead.tool("read", {"path": "PRIVATE.txt"}, effect="read") as call:
        call.output = "PRIVATE " * 20_000
    lead.accept(
        lead.spawn("sibling", "PRIVATE errand.", context="fresh").finish(Envelope(assessment="PRIVATE"))
    )
    finder = lead.spawn("finder", "Find the bug.", context="fresh")
    finder.spawn("helper", "Help with it.", context="fresh")
    with finder.tool("search", {"for": "bug"}, effect="read") as call:
        call.output = LONG_OUTPUT
    before_the_change(finder.id)
    lead.revise("Review the lexer instead.")
    lead.reconcile(finder.finish(Envelope(assessment="Line 7.")), "superseded", reason="Moot now.")
    ledger.task("stranger", "PRIVATE work.")
    return finder.id


def bundle_of(ledger, task, path, *, payloads=True):
    order = task_spec(ledger._log, task, Policy.load(ledger.home), payloads=payloads)
    return make_bundle(ledger._log, order, path, person="officer")


def pack_of(ledger, path, since=LONG_AGO, until=None, **options):
    with Warehouse(ledger._log, Scope(since=since, until=until), Policy.load(ledger.home)) as warehouse:
        return make_bundle(ledger._log, pack_spec(warehouse, **options), path)


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, members):
    with path.open("wb") as file:
        container.write(file, members)
    return path


def lines_of(members):
    return [json.loads(line) for line in members["entries.jsonl"].splitlines()]


def entry_of(line):
    return json.loads(line["entry"])


def with_lines(members, lines):
    return {**members, "entries.jsonl": b"".join(canonical(line) + b"\n" for line in lines)}


def events_of(members):
    return [(entry_of(line), json.loads(line.get("payload", "null"))) for line in lines_of(members)]


def forged(members, events):
    """Signs any entries and payloads as a log of their own, as anybody can who brings their own key."""
    lines = []
    for position, (entry, payload) in enumerate(events):
        line = {"position": position}
        if payload is not None:
            line |= {"salt": to_base64(bytes(32)), "payload": json.dumps(payload)}
            entry = entry | {"commitment": commit(bytes(32), line["payload"].encode())}
        lines.append(line | {"entry": json.dumps(entry)})

    def subtree(level, offset):
        if level == 0:
            return hash_leaf(lines[offset]["entry"].encode())
        return hash_children(subtree(level - 1, 2 * offset), subtree(level - 1, 2 * offset + 1))

    for line in lines:
        line["proof"] = list(map(to_base64, prove_inclusion(line["position"], len(lines), subtree)))
    return with_lines(members, lines) | {
        "checkpoint": FORGER.sign(Checkpoint(FORGER.name, len(lines), root_of(len(lines), subtree)).text),
        "manifest.json": canonical({"format": 1, "key": str(FORGER.verifier)}) + b"\n",
    }


def lateness(traced):
    """All that a trace says of each result's chain, apart from text."""
    return [
        (answer.position, answer.late, answer.delivered, answer.verdict, [*map(_without_text, answer.chain)])
        for _, member in traced.walk()
        for answer in member.results
    ]


def _without_text(link):
    return replace(
        link, instructions=None, instructions_state=None, since=[each.position for each in link.since]
    )


def trace_bundle(bundle, task):
    return build_from_bundle(bundle, task, build_trace)
