"""The stated limits. Nothing that exceeds one is cut."""

# What exceeds one of these is refused whole.
MAX_EVENT_BYTES = 64 * 1024 * 1024
MAX_EVIDENCE_BYTES = 256 * 1024 * 1024
MAX_NESTING = 250
MAX_DELEGATION_DEPTH = 1000
MAX_NAME_LENGTH = 256
# Python refuses to convert longer integers to text and back.
MAX_INTEGER_DIGITS = 4000
# RFC 8785 numbers are doubles, so an entry holds no integer beyond this.
MAX_ENTRY_INTEGER = 2**53 - 1

# What exceeds one of these is stored whole, and an audit reports that it could not check it.
MAX_PATH_BYTES = 4096
MAX_TARGETS = 10_000
MAX_AUTHORITY_ENTRIES = 1000
