"""The neutral transcript of a coding agent, and the assembler that turns it into events.

    a runtime's records ─ parser ─▶ items ─ assembler ─▶ events

A parser knows one format and yields `items`. An `AgentState` turns one agent's items into events. The
`assembler` links a session's agents: spawns, follow-ups and deliveries. `reader` feeds it from growing files.
"""
