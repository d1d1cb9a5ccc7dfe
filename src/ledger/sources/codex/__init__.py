"""Codex CLI: rollouts of both tool generations and both layouts, and role files."""

from ledger.sources.codex.reader import CodexReader

READER = CodexReader
