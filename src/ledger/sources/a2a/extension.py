"""The delegation extension: what a caller declares on a message, and what the agent reports back."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ledger.events import Authority, Context
from ledger.events.descriptions import describe_fields
from ledger.events.parsing import explain

URI = "urn:delegation-ledger:a2a:delegation:v1"
# A placeholder URI that sample agents use. It carries only a `taskRevision`.
_EXAMPLE_URI = "https://example.org/ext/delegation/v1"

Claim = TypeVar("Claim", Context, Authority)


def _as_label(value: object) -> object:
    """A number as a label. Metadata is a protobuf Struct, in which the revision 1 travels as 1.0."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    return str(value).removesuffix(".0")


def _as_claim(stated: Claim) -> Claim:
    """The value with the basis "declared": whatever basis a peer gives, the ledger knows only its word."""
    return stated.model_copy(update={"basis": "declared"})


def _as_context(value: object) -> object:
    return {"choice": value} if isinstance(value, str) else value


class Delegation(BaseModel):
    """The terms of a delegation. None means that nothing was declared."""

    model_config = ConfigDict(frozen=True, defer_build=True, json_schema_extra=describe_fields)

    revision: Annotated[str | None, BeforeValidator(_as_label)] = None
    """The caller's name for the instructions that it works under."""
    context: Annotated[Context, BeforeValidator(_as_context), AfterValidator(_as_claim)] | None = None
    authority: Annotated[Authority, AfterValidator(_as_claim)] | None = None
    parent: Annotated[str | None, Field(pattern=r"^ledger1:[0-9a-f]{32}:[0-9a-f]{32}$")] = None
    """On the way out: the calling task and its revision, as `Task.handover` spells them."""
    message: str | None = None
    """On the way back: the id of the message that the agent ran."""


def read_terms(metadata: Any) -> tuple[Delegation, str | None]:
    """The terms in some metadata, and what was wrong with them. An invalid field does not drop the others."""
    if not isinstance(metadata, dict):
        return Delegation(), None
    stated = metadata.get(URI, {})
    if not isinstance(stated, dict):
        return Delegation(), "not a JSON object"
    if isinstance(example := metadata.get(_EXAMPLE_URI), dict):
        stated = {"revision": example.get("taskRevision")} | stated
    try:
        return Delegation.model_validate(stated), None
    except ValidationError as error:
        bad = {each["loc"][0] for each in error.errors()}
        return Delegation.model_validate({k: v for k, v in stated.items() if k not in bad}), explain(error)
