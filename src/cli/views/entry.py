"""The output of `ledger show`: one entry in full."""

import json
from typing import Any

from ..terminal import COLUMN_GAP, Page, column_width

_PAYLOAD_STATES = {"none": "This entry has no payload.", "erased": "The payload was erased."}


def show_entry(shown: dict[str, Any]) -> None:
    with Page(full=True) as page:
        page.heading(f"Entry {shown['position']}: {shown['entry']['kind']}")
        _fields(page, shown["entry"] | {"leaf hash": shown["leaf_hash"]})
        if shown["payload"]:
            page.heading("Payload")
            _fields(page, shown["payload"])
        else:
            page.blank()
            page.line(_PAYLOAD_STATES[shown["payload_state"]])


def _fields(page: Page, fields: dict[str, Any]) -> None:
    width = column_width(fields) + COLUMN_GAP
    for name, value in fields.items():
        page.row(
            name,
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
            label_width=width,
        )
