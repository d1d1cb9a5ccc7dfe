"""Reads opencode's database."""

from ledger.sources.opencode.reader import OpencodeReader

READER = OpencodeReader
