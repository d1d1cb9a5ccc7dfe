"""Ids for the few records that have none, and that only their content tells apart."""

import json
from collections.abc import Callable

from ledger.ids import digest
from ledger.redaction.markers import holds_marker
from ledger.sources.reader import Redact


def content_id(
    content: object, redact: Redact, is_recorded: Callable[[str], object] = lambda _: False
) -> str:
    """A hash of the content without its secrets, since an id can never be erased.

    Earlier versions hashed the secrets too. If `is_recorded` knows that hash, it stays the id.
    """
    plain, clean = digest(content), redact(json.loads(json.dumps(content)))  # Tuples become lists.
    return digest(clean) if holds_marker(clean) and not is_recorded(plain) else plain
