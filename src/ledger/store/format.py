"""The constants of the stored format. docs/format.md describes it."""

FORMAT = 2
ENTRY_FORMAT = 1
"""The `v` of an entry. Format 2 changed only tables, so earlier versions still verify its bundles."""

IS_ERASURE = "kind IN ('content.erased', 'original.erased')"

# Lower levels are cheaper to recompute from the leaves than to store.
LOWEST_STORED_LEVEL = 8
