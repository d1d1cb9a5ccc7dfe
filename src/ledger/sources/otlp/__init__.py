"""OpenTelemetry spans, as agent frameworks emit them. They arrive in any order, so this is no `Reader`."""
