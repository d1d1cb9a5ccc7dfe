"""One module for each command, named like it. It is imported only when its command is used.

It has a Typer `group` of subcommands, or a function `run` with `EXAMPLES` and perhaps `DETAILS` for its help.
"""

# The summary of each command, under the headings of `ledger --help`.
SECTIONS = {
    "Start here": {
        "import": "Read coding agents' logs into the ledger.",
        "tasks": "List sessions and their subagents.",
        "trace": "Show which instructions a task's answers were produced under.",
    },
    "Read and judge": {
        "turns": "Read a session turn by turn.",
        "show": "Print one entry of the log in full.",
        "evidence": "Print a long output that a result cites.",
        "reconcile": "Give a verdict on a late answer.",
        "demo": "Run a small example in a temporary ledger.",
    },
    "Keep recording": {
        "hooks": "Import after each turn, and warn agents of late answers.",
        "watch": "Import continuously.",
        "status": "Show what is recorded, and whether hooks and watch work.",
        "reread": "Correct the record after an upgrade, without the logs.",
    },
    "Follow an incident": {
        "why": "Show which task wrote a file, line or commit, and why.",
        "impact": "Show everything that an instruction led to.",
        "withdraw": "Record that an instruction was wrong.",
    },
    "Audit": {
        "audit": "Find late answers, risky commands and broken limits.",
        "acknowledge": "Close findings with a reason, or reopen them.",
        "report": "Write an audit as a document to hand on.",
        "agents": "Check agent definitions before they run.",
    },
    "Ask": {
        "search": "Find a phrase in instructions, calls, outputs and answers.",
        "query": "Run a named query, such as cost, or your own SQL.",
        "mcp": "Let an agent ask the ledger, as an MCP server.",
        "export": "Export as OpenTelemetry spans, PROV, JSON Lines or Parquet.",
    },
    "Prove": {
        "checkpoint": "Print a signed checkpoint of the log.",
        "key": "Print the public key that verifies checkpoints and bundles.",
        "verify": "Check the ledger, or a bundle, for tampering and damage.",
        "bundle": "Write a task or a period to a file that others can verify.",
    },
    "Erase and back up": {
        "erase": "Erase content for good. Structure and proofs remain.",
        "hold": "Protect a task from erasure with a legal hold.",
        "backup": "Copy the ledger into one file.",
        "restore": "Verify a backup, and restore it.",
    },
    "Serve a team": {
        "serve": "Serve the browser pages, the JSON API and an OTLP receiver.",
        "token": "Create, list, rotate and revoke the server's tokens.",
        "push": "Send this ledger's new entries to a team's server.",
        "confirm": "Approve entries that a token wrote into another's task.",
    },
    "Record from any language": {
        "append": "Append events from JSON Lines.",
        "schema": "Print the JSON Schema of the events for `ledger append`.",
    },
}
