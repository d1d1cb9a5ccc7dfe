"""Reads traffic of the Agent2Agent protocol, 1.0 and 0.3."""

from ledger.sources.a2a.reader import CaptureReader

READER = CaptureReader
