"""Claude Code 2.0 and later: sessions, their children's transcripts, and agent files."""

from ledger.sources.claude_code.reader import ClaudeCodeReader

READER = ClaudeCodeReader
