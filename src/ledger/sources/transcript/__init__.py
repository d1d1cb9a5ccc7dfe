"""The neutral transcript of a coding agent, and the assembler that turns it into events.

    a runtime's records ─ parser ─▶ items ─ assembler ─▶ events

A parser knows one format and yields `items`. A `track` turns one agent's items into events. The `assembler`
joins the tracks of a session: spawns, follow-ups and deliveries. `following` feeds it from growing files.
"""
