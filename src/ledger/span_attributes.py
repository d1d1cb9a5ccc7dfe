"""The attributes by which the recorder marks an application's spans, and the span reader joins them."""

RECORDER_TASK = "ledger.recorder.task"
RECORDER_REVISION = "ledger.recorder.revision"
RECORDER_AGENT = "ledger.recorder.agent"
RECORDER_CALL = "ledger.recorder.call."
"""Followed by a tool's name, since a framework's tool may make further recorded calls."""
