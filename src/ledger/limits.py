"""The stated limits. Whatever exceeds one is refused whole, never cut."""

MAX_EVENT_BYTES = 64 * 1024 * 1024
MAX_EVIDENCE_BYTES = 256 * 1024 * 1024
MAX_NESTING = 250
MAX_DELEGATION_DEPTH = 1000
MAX_NAME_LENGTH = 256
# Python refuses to convert longer integers to text and back.
MAX_INTEGER_DIGITS = 4000
# RFC 8785 numbers are doubles, so an entry holds no integer beyond this.
MAX_ENTRY_INTEGER = 2**53 - 1
