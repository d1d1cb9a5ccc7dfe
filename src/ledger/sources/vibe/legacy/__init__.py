"""The logs of Vibe 2.x: a folder per session, with `messages.jsonl` and `meta.json`.

Delegation is a blocking call to the `task` tool. Late releases log the child below `agents/`; early ones
keep nothing of it but that call and its result.
"""

from ledger.sources.vibe.legacy.logs import LegacyLogs

__all__ = ["LegacyLogs"]
