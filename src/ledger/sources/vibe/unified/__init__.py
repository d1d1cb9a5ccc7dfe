"""The unified store of Vibe 3.x: a folder per session, with snapshots and a journal.

A session is on record twice. The *history* is what the user sees: it has times and survives compaction.
The *context* is what the model sees: it alone has programs, refused calls and the children's answers.
"""

from ledger.sources.vibe.unified.store import UnifiedStore

__all__ = ["UnifiedStore"]
