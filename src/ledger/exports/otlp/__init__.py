"""Exports tasks and tool calls as OpenTelemetry spans."""
