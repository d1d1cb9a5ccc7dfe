"""`ledger mcp`: tools with which an agent asks the ledger and gives verdicts. Only `server` needs the SDK."""
