"""Traces a task in a bundle, with the code and the SQL that trace it in a ledger."""

from contextlib import closing

import duckdb
from pydantic import ValidationError

from ledger.chain.engine import Engine
from ledger.chain.names import tasks_named
from ledger.chain.part_reader import Builder, T
from ledger.chain.parts import parts_in
from ledger.config.policy import Policy
from ledger.errors import InvalidProof, NotFound
from ledger.events.fields import Structure
from ledger.events.parsing import KINDS
from ledger.integrity.bundles.bundle import Bundle
from ledger.integrity.bundles.layout import POLICY, json_object
from ledger.store import Record

_SUBJECTS_SHOWN = 8


def build_from_bundle(bundle: Bundle, name: str, build: Builder[T]) -> T:
    if not tasks_named(bundle, name):
        subjects = ", ".join(bundle.seal.subjects[:_SUBJECTS_SHOWN])
        raise NotFound(f"no task that the bundle holds whole begins with {name!r:.80}. Try {subjects}")
    for record in bundle.records:
        _check_types(record)
    try:
        with closing(Engine()) as engine:
            return build(bundle, *parts_in(bundle, engine, name, _policy(bundle)))
    except (duckdb.Error, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InvalidProof(f"the bundle's entries are not valid events: {error!r:.200}") from error


def _check_types(record: Record) -> None:
    """Check the types of a record's fields, which a signature does not vouch for.

    Content may be absent or redacted, so not all that `append` would refuse is wrong here.
    """
    if (kind := KINDS.get(record.kind)) is None:
        return
    try:
        kind.model_validate(
            {name: value for name, value in record.fields.items() if name in kind.model_fields}
        )
    except ValidationError as error:
        for problem in error.errors():
            cause, place = problem["type"], problem["loc"]
            lacks_structure = cause == "missing" and Structure in kind.model_fields[str(place[0])].metadata
            if lacks_structure or cause.endswith(("_type", "_parsing", "literal_error")):
                field = ".".join(map(str, place))
                raise InvalidProof(
                    f"entry {record.position} is no valid event: {field:.80}: {problem['msg']}"
                ) from None


def _policy(bundle: Bundle) -> Policy:
    """The bundle's policy if its signer is verified, else the default.

    Its phrases become a regular expression, which an unknown signer could make run for ever.
    """
    if not bundle.signer_verified or POLICY not in bundle.members:
        return Policy()
    return Policy.from_phrases(json_object(bundle.members[POLICY]))
