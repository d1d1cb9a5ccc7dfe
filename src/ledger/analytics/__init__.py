"""Questions about the whole log: named queries, a user's own SQL, search and `why`."""
