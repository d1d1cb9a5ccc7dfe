"""Records from Python: task handles, tool calls, background batching and the A2A plugin."""
