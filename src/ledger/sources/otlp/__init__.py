"""Reads OpenTelemetry spans, as agent frameworks emit them and as the ledger exports them."""

from ledger.sources.otlp.files import SpanFileReader

READER = SpanFileReader
