"""The facts about a Vibe child that only its parent's records hold."""

from functools import cached_property

from ledger.events import Context
from ledger.sources.records import Record, lookup
from ledger.sources.vibe.task import FRESH
from ledger.sources.vibe.unified.history import Entry
from ledger.sources.vibe.unified.notifications import Notification
from ledger.sources.vibe.unified.session import Session


def context_of_children(session: Session) -> Context:
    """A child's context. Vibe has a setting that would copy the conversation, off in all releases tried."""
    may_copy = lookup(session.runtime, "core_settings", "tools", "subagents", "conversation_forking")
    return Context(choice="unknown", basis="unknown") if may_copy else FRESH


class Lineage:
    """A child's link to its parent: its name, its role, and the calls that carried its instructions."""

    def __init__(self, child: Session, parent: Session | None) -> None:
        self._child = child
        self.parent = parent
        """None if the parent's folder is missing or unreadable."""
        self._effects = parent.history.entries if parent else {}
        spawn_key = lookup(child.runtime, "session_metadata", "subagent_spawn_key")
        action = spawn_key or self._registration.get("spawn_action_id")
        self._spawn = f"effect-{action}" if action else None

    @property
    def name(self) -> str | None:
        name: str | None = self._registration.get("agent_name") or self._spawn_detail("agentName")
        return name

    @property
    def role(self) -> str | None:
        role: str | None = self._registration.get("agent_type") or self._spawn_detail("input", "agent")
        return None if role == "generic" else role

    @property
    def is_generic(self) -> bool:
        """Whether it is known to have no role, which is more than having no known role."""
        return self.name is not None and self.role is None

    @property
    def tracks_delivery(self) -> bool:
        """Whether the absence of a delivery in the parent's context proves anything."""
        parent = self.parent
        return parent is not None and not parent.is_damaged

    def reported_status(self, turn: str) -> str | None:
        notices = map(Notification.parse, self.parent.notifications if self.parent else ())
        return next((notice.status for notice in notices if notice and notice.turn == turn), None)

    def sender_of(self, instruction: Entry) -> tuple[str | None, str | None]:
        """The parent's effect that carried an instruction, and the instruction that it was made under."""
        effect = self._spawn if self._is_brief(instruction) else self._follow_ups.get(instruction.id)
        if not effect:
            return None, None
        # A rewind removes the effect, but an earlier import may have recorded it.
        sent_under = self._effects[effect].record.get("inputEntryId") if effect in self._effects else None
        return effect, sent_under

    def _is_brief(self, instruction: Entry) -> bool:
        turn, source = instruction.record.get("turnId"), instruction.record["source"]
        return bool(turn == f"{self._child.id}:turn:1" and source == "turn_start")

    @cached_property
    def _follow_ups(self) -> dict[str, str]:
        """The parent's effect for each follow-up.

        Receipts do not name the entries, so they are paired in order.
        """
        accepted = {f"effect-{receipt.partition(':')[0]}" for receipt in self._child.receipts}
        unpaired = [effect for effect in self._effects.values() if effect.id in accepted]
        pairs = {}
        for entry in self._child.history.entries.values():
            if entry.is_instruction and (effect := next((e for e in unpaired if _sent(e, entry)), None)):
                unpaired.remove(effect)
                pairs[entry.id] = effect.id
        return pairs

    @cached_property
    def _registration(self) -> Record:
        """The child's entry in the parent's registry. Unlike the spawn's effect, it survives a rewind."""
        children = lookup(self.parent.runtime if self.parent else None, "subagents", "children") or {}
        mine = (each for each in children.values() if lookup(each, "child_session_id") == self._child.id)
        return next(mine, {})

    def _spawn_detail(self, *keys: str) -> str | None:
        effect = self._effects.get(self._spawn or "")
        value = lookup(effect.record, "detail", *keys) if effect else None
        return value if isinstance(value, str) else None


def _sent(effect: Entry, instruction: Entry) -> bool:
    """Whether the effect sent this instruction. The time tells a rewound message from a later, equal one."""
    message = lookup(effect.record, "detail", "input", "message")
    return bool(message == instruction.text and effect.created <= instruction.created)
