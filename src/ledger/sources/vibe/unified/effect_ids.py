"""Joins the model's calls to the history's effects.

No lasting record links the two, but Vibe derives an effect's id from the id of its call. Deriving it
again gives an exact join, where comparing names and arguments would be a guess.
"""

import hashlib
import uuid
from collections.abc import Container, Iterator

from ledger.sources.vibe.unified.context import Call

_DOMAIN = "mistral.ai/harness-core/action-id/v1"
# A call that a program gets wrong takes an index and leaves no effect. Look past this many in a row.
_MAX_MISSES = 12


def direct_effect(call: Call) -> str:
    if call.name == "search_tool_functions":
        return f"effect-tool-discovery-{call.id}"
    return _effect("top_level", call.id)


def inner_effect(program: Call, context_length: int, batch: int, index: int) -> str:
    """The effect of a program's call number `index`. Calls that are awaited together share a batch."""
    return _effect("programmatic", f"typescript:{context_length}:{program.id}:{batch}:tool:{index}")


def inner_effects(program: Call, context_length: int, known: Container[str]) -> Iterator[str]:
    """The effects among `known` that a program made."""
    batch = index = misses = 0
    while misses < _MAX_MISSES:
        for candidate in range(batch, batch + misses + 3):
            if (effect := inner_effect(program, context_length, candidate, index)) in known:
                yield effect
                batch, misses = candidate, 0
                break
        else:
            misses += 1
        index += 1


def _effect(origin: str, call_id: str) -> str:
    """A version 5 UUID of fields with their lengths. `uuid.uuid5` takes bytes only from Python 3.12 on."""
    fields = (field.encode(errors="surrogatepass") for field in (_DOMAIN, "tool", origin, call_id))
    name = b"".join(len(field).to_bytes(8, "big") + field for field in fields)
    digest = hashlib.sha1(uuid.NAMESPACE_URL.bytes + name, usedforsecurity=False).digest()
    return f"effect-{uuid.UUID(bytes=digest[:16], version=5)}"
