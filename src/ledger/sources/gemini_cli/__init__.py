"""Reads Gemini CLI's chats."""

from ledger.sources.gemini_cli.reader import GeminiReader

READER = GeminiReader
