"""The marker that stands in the place of a secret."""

OPENING = "[REDACTED:"
PATTERN = r"\[REDACTED:([A-Za-z0-9_-]{1,40})\]"
"""Its group is the marker's name."""


def marker(name: str) -> str:
    return f"{OPENING}{name}]"


def holds_marker(value: object) -> bool:
    """Whether any string or key in a JSON value has a marker."""
    if isinstance(value, str):
        return OPENING in value
    if isinstance(value, dict):
        return any(map(holds_marker, value.values())) or any(map(holds_marker, value))
    return isinstance(value, list | tuple) and any(map(holds_marker, value))
