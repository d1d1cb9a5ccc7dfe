"""The members of a bundle, and the shape of the JSON in them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, Field, ValidationError

from ledger.entry_fields import Fields
from ledger.errors import InvalidProof
from ledger.events import BundleSealed
from ledger.events.fields import Count, Id, Model, Name, check_json
from ledger.limits import MAX_EVENT_BYTES
from ledger.proofs.notes import split_note
from ledger.store.entries import canonical

FORMAT = 1
EXTENDED_FORMAT = 2
"""The format of a bundle with originals or excerpts. An older version refuses it, and sees no tampering."""
ATTESTED_FORMAT = 3
"""The format of a bundle whose checkpoint has outside proof, for the same reason."""

CHECKPOINT = "checkpoint"
ENTRIES = "entries.jsonl"
MANIFEST = "manifest.json"
NOTE = "readme.txt"
POLICY = "policy.json"
REPORT = "report.html"

MAX_JSON_BYTES = 3 * MAX_EVENT_BYTES  # As a JSON string, a payload can be twice as long.

M = TypeVar("M", bound=Model)
Proof = Annotated[tuple[str, ...], Field(max_length=64)]


class Previous(Model):
    """The tree at the seal's `previous_size`, with the proof that the checkpoint extends it."""

    root: str
    proof: Proof


class Manifest(Model):
    """`manifest.json`: the format, the signer's key, and the link to an earlier checkpoint."""

    format: Count
    key: str
    previous: Previous | None = None


class Line(Model):
    """One line of `entries.jsonl`: an entry with its inclusion proof and, if included, its payload."""

    position: Count
    entry: str
    proof: Proof
    salt: str | None = None
    payload: str | None = None


class EntryShape(Model):
    """The fields that the verifier reads of an entry, whatever its kind."""

    model_config = ConfigDict(extra="ignore")

    v: Count
    id: Id
    kind: Name
    task: Id
    number: Count
    child: Id | None = None
    parent: Id | None = None
    call: Id | None = None
    event: Id | None = None
    result: Id | None = None
    source_id: Name | None = None
    events: tuple[Id, ...] = ()


def format_for(seal: BundleSealed, note: bytes) -> int:
    if len(split_note(note)[1]) > 1:
        return ATTESTED_FORMAT
    return EXTENDED_FORMAT if seal.originals or seal.excerpts else FORMAT


def evidence_member(digest: str) -> str:
    return f"evidence/{digest.removeprefix('sha256:')}"


def original_member(digest: str) -> str:
    return f"originals/{digest.removeprefix('sha256:')}"


def encode(model: Model) -> bytes:
    return canonical(model.model_dump(mode="json", exclude_none=True)) + b"\n"


def parse(shape: type[M], data: bytes, what: str) -> M:
    """Parse canonical JSON. Only what `encode` gives is accepted, so no repeated key or stray byte."""
    with well_formed(what):
        model = shape.model_validate(json_object(data))
        if encode(model) != data:
            raise ValueError("it is not canonical JSON")
    return model


def json_object(data: bytes) -> Fields:
    if len(data) > MAX_JSON_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_JSON_BYTES >> 20} MiB")
    fields = json.loads(data.decode(), object_pairs_hook=_without_repeats)
    if not isinstance(fields, dict):
        raise ValueError("it is not a JSON object")
    for value in fields.values():
        check_json(value)
    return fields


@contextmanager
def well_formed(what: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise InvalidProof(f"{what} is malformed: {field:.80}: {first['msg']}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidProof(f"{what} is malformed: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Fields:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return fields
