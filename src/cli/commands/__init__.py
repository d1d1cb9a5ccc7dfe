"""One module for each command, named like it, with a function `run` or a Typer `group` of subcommands.

A module is imported only when its command is used.
"""

# The summary of each command, under the headings of `ledger --help`.
SECTIONS = {
    "Find out what happened": {
        "import": "Import coding agents' logs, OTLP files and A2A captures. A rerun adds only what is new.",
        "tasks": "List tasks, each child below its parent.",
        "trace": "Trace a task's answers to the instructions they were produced under.",
        "turns": "Read a session as it happened: each instruction with its calls, children and answer.",
        "demo": "Watch two late answers get caught, in a ledger of the demo's own.",
    },
    "Look closer and judge": {
        "show": "Show one entry of the log in full.",
        "evidence": "Print long output from the evidence store. Into a pipe or a file it goes byte for byte.",
        "reconcile": "Give a verdict on a result, against the instructions now in force.",
    },
    "Audit": {
        "audit": "Find what went wrong: late answers, broken boundaries, gaps in the record.",
        "acknowledge": "Close findings with a reason, one or many, or reopen them. All stays in the log.",
        "confirm": "Let entries count that one token wrote into another's record.",
        "report": "Write up an audit to hand on: summary, findings, coverage and evidence for frameworks.",
        "agents": "Check agents' definitions before they run.",
    },
    "Ask": {
        "why": "Show which tasks wrote a file, a line or a commit, and under which instructions.",
        "impact": "Show all that was done under an instruction and after it: answers, files and commits.",
        "withdraw": "Record that an instruction was wrong. What rests on it becomes findings.",
        "search": "Find the task from a phrase in an instruction, a call, an output or an answer.",
        "query": "Run a named query or your own SQL. Without either, list the named ones.",
    },
    "Keep it up to date": {
        "watch": "Keep importing, so that the ledger has what a runtime later rewinds or deletes.",
        "reread": "Correct the record from the kept originals, after an upgrade. The logs may be gone.",
        "status": "Show what the ledger covers, what waits to be imported, and whether hooks and watch work.",
        "hooks": "Import after each turn, and warn the parent of a late answer.",
    },
    "Serve": {
        "serve": "Show the ledger in a browser, receive OpenTelemetry spans, and serve the JSON API.",
        "mcp": "Let an agent ask the ledger and give verdicts: an MCP server on standard input and output.",
        "token": "Make, list, rotate and revoke the server's tokens.",
        "push": "Send what is new in this ledger to a team's server. It resumes where it stopped.",
    },
    "Hand on": {
        "export": "Send spans to a tracing back end, or write PROV, JSON Lines or Parquet.",
    },
    "Prove": {
        "checkpoint": "Print a signed checkpoint. Keep it where the ledger's owner cannot change it.",
        "key": "Print the verifier key, with which others check this ledger's checkpoints and bundles.",
        "verify": "Recompute all that an answer rests on. On damage, name the first and exit with 1.",
        "bundle": "Write a task's record with its proofs to a file. With a period, write its evidence pack.",
    },
    "Keep and erase": {
        "erase": "Erase content for good. Structure, lateness and proofs remain.",
        "hold": "Protect a task from erasure with a legal hold. Without a task, list the holds.",
        "backup": "Copy the ledger into one new file, also while in use. The private key stays behind.",
        "restore": "Verify a backup, and restore it into an empty folder or the database of LEDGER_URL.",
    },
    "Record from any language": {
        "append": "Append events from JSON Lines: all of them, or none.",
        "schema": "Print the JSON Schema of the events that `append` reads.",
    },
}
