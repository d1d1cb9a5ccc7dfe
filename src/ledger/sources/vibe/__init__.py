"""Mistral Vibe: the unified store of 3.x, the `messages.jsonl` of 2.x, and agent files."""

from ledger.sources.vibe.reader import VibeReader

READER = VibeReader
