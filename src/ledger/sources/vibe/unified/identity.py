"""Builds the items that describe a Vibe session: its start, its definition and its authority."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from ledger.events import Definition
from ledger.sources.reader import Caveat
from ledger.sources.records import Record, Unreadable, as_name, as_text, as_time, guarded, lookup, read_json
from ledger.sources.transcript.items import Described, Items, Moved, Place, Started
from ledger.sources.vibe.agent_files import define
from ledger.sources.vibe.authority import ceiling_authority
from ledger.sources.vibe.task import RUNTIME, task_of
from ledger.sources.vibe.unified.lineage import Lineage, context_of_children
from ledger.sources.vibe.unified.session import Session


def describe_session(session: Session, lineage: Lineage | None, agent_files: Sequence[Path]) -> Items:
    place = Place(session.folder / "CURRENT")
    # Children have no meta.json, and work in their parent's project as its user.
    owner = lineage.parent if lineage and lineage.parent else session
    path = owner.folder / "meta.json"
    try:
        meta = read_json(path) if path.is_file() else None
    except Unreadable as error:
        meta = None
        if owner is session:
            yield error.problem
    yield from guarded(place.path, None, _started, session, lineage, meta, place)
    yield from guarded(place.path, None, _moves, session)
    yield from guarded(place.path, None, _delegable, session, place)
    if lineage:
        yield from guarded(place.path, None, _describe_child, session, lineage, agent_files, place)


def _started(session: Session, lineage: Lineage | None, meta: object, place: Place) -> Items:
    relative = task_of(session.parent_id) if session.parent_id else None
    created = as_time(lookup(session.envelope, "session", "createdAt"))
    facts = {
        "runtime": RUNTIME,
        "source_id": as_name(session.id),
        "conversation": as_name(session.id),
        "agent": as_name(lineage.name) if lineage else "main",
        "role": as_name(lineage.role) if lineage else None,
        "model": None if lineage else as_name(lookup(meta, "config", "model_name")),
        "forked_from": None if lineage else relative,
        "project": session.project,
        "branch": lookup(meta, "git_branch"),
        "commit": lookup(meta, "git_commit"),
        "person": as_name(lookup(meta, "username")),
    }
    yield Started(session.id, place.at(created), facts=facts, parent=relative if lineage else None)
    if not lineage and (
        title := as_text(lookup(meta, "title") or lookup(session.envelope, "session", "title"))
    ):
        is_given = lookup(meta, "title_source") == "manual"
        yield Described(
            "own title" if is_given else "title", place.then(7 if is_given else 6), facts={"title": title}
        )
    if lineage and not lineage.parent:
        yield Caveat(place.path, "the parent's session is not readable beside this child's")
    copied = any(entry.is_copy for entry in session.history.entries.values())
    if copied and not (session.parent_id and (session.folder.parent / session.parent_id).is_dir()):
        yield Caveat(place.path, "begins with a copy of a session that is not beside it; import that one too")


def _moves(session: Session) -> Items:
    """Yield the session's moves to other worktrees. They come first, since exclusions depend on them."""
    for entry in session.history.entries.values():
        if entry.record.get("kind") == "relocation":
            yield Moved("", entry.place, folder=entry.record["details"]["cwd"])


def _delegable(session: Session, place: Place) -> Items:
    """Yield the policy ceiling.

    It follows the session's mode, so each one that an import finds is an event.
    """
    if ceiling := _ceiling(session):
        authority = ceiling_authority(ceiling, "observed")
        found_at = lookup(session.envelope, "session", "updatedAt") or 0
        facts = {"basis": "observed", "delegable": authority}
        yield Described("ceiling", place.then(2, found_at), facts=facts, named_after=authority.model_dump())


def _describe_child(child: Session, lineage: Lineage, agent_files: Sequence[Path], place: Place) -> Items:
    if parent := lineage.parent:
        # The spawn says this too, unless a rewind removed it.
        yield Described(
            "context", place.then(3), facts={"basis": "inferred", "context": context_of_children(parent)}
        )
    if parent and lineage.is_generic and (ceiling := _ceiling(parent)) and _was_spawned_under(ceiling, child):
        effective = ceiling_authority(ceiling, "inferred")
        yield Described("effective", place.then(4), facts={"basis": "inferred", "effective": effective})
    if (ran_with := child.runtime.get("core_system_instructions")) is None:
        return
    # No fingerprint: a resume builds the instructions anew.
    definition = Definition(instructions=ran_with)
    yield Described("instructions", place.then(5), facts={"basis": "observed", "definition": definition})
    if lineage.role:
        yield from define(
            agent_files, lineage.role, session=child.folder, project=child.project, ran_with=ran_with
        )


def _ceiling(session: Session) -> Record | None:
    ceiling: Record | None = lookup(session.runtime, "subagents", "policy_ceiling")
    return ceiling


def _was_spawned_under(ceiling: Record, child: Session) -> bool:
    """Whether the parent's current ceiling is the one whose digest the child keeps."""
    digested = {key: value for key, value in ceiling.items() if key != "allowed_environment_names"}
    encoded = json.dumps(digested, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(encoded.encode(errors="surrogatepass")).hexdigest()
    return bool(digest == lookup(child.runtime, "session_metadata", "subagent_policy_ceiling_digest"))
