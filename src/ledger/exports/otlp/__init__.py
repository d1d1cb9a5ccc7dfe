"""Tasks and tool calls as OpenTelemetry spans."""
