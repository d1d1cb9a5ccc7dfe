"""The constants of the stored format. docs/reference/format.md describes it."""

FORMAT = 3
ENTRY_FORMAT = 1
"""The `v` of an entry. Later formats changed only tables, so earlier versions still verify their bundles."""

IS_ERASURE = "kind IN ('content.erased', 'original.erased')"

# Lower levels are cheaper to recompute from the leaves than to store.
LOWEST_STORED_LEVEL = 8
