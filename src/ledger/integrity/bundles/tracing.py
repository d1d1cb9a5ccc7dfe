"""Traces a task in a bundle, with the code and the SQL that trace it in a ledger."""

from contextlib import closing

import duckdb

from ledger.analysis.engine import Engine
from ledger.analysis.model import Trace
from ledger.analysis.policy import Policy
from ledger.analysis.trace import trace_in
from ledger.errors import InvalidProof, NotFound
from ledger.integrity.bundles.bundle import Bundle
from ledger.integrity.bundles.layout import POLICY, json_object

_SUBJECTS_SHOWN = 8


def trace_bundle(bundle: Bundle, name: str) -> Trace:
    if not name or not bundle.tasks_beginning(name):
        subjects = ", ".join(bundle.seal.subjects[:_SUBJECTS_SHOWN])
        raise NotFound(f"no task that the bundle holds whole begins with {name!r:.80}. Try {subjects}")
    try:
        with closing(Engine()) as engine:
            return trace_in(bundle, engine, name, _policy(bundle))
    except (duckdb.Error, LookupError, TypeError, ValueError, AttributeError) as error:
        # A signature shows who wrote the entries, not that a ledger checked their fields.
        raise InvalidProof(f"the bundle's entries are not valid events: {error!r:.200}") from error


def _policy(bundle: Bundle) -> Policy:
    """Its phrases become a regular expression, which an unknown signer could make run for ever."""
    if not bundle.signer_verified or POLICY not in bundle.members:
        return Policy()
    return Policy(continuations=json_object(bundle.members[POLICY])["continuations"])
