"""The ids, orders and fingerprints that the released readers gave the corpus.

Ledgers in use hold them. A reader that derived another id would record an event twice, another order would
misplace it, and another fingerprint would claim that the log was edited. The files in golden/ were written by
commit eeda053 and are never written again. A reader may add events.
"""

from pathlib import Path

import pytest

from ledger import Ledger
from support.logs import records

GOLDEN = Path(__file__).with_name("golden")
RECORDINGS = sorted(str(path.relative_to(GOLDEN).with_suffix("")) for path in GOLDEN.rglob("*.txt"))


def identities(recording, home):
    with Ledger.open(home) as ledger:
        ledger.import_logs(recording)
        events = [record.fields for record in records(ledger._log)]
    return {
        " ".join(
            (
                event["id"],
                event["kind"],
                ".".join(map(str, event["order"])),
                event["source"].get("fingerprint", "-"),
            )
        )
        for event in events
        if event["kind"] != "original.kept"
    }


@pytest.mark.parametrize("recording", RECORDINGS)
def test_released_events_keep_their_ids_orders_and_fingerprints(shared, recording, home):
    released = set((GOLDEN / f"{recording}.txt").read_text().splitlines())
    assert released - identities(shared / "corpus" / recording, home) == set()
