"""Counts what a folder of logs holds, each thing once."""

import re
from dataclasses import dataclass

from conversation import Conversation
from logs import load

MEASURES = (
    "sessions",
    "children",
    "human messages",
    "tool calls",
    "top-level answers",
    "children's answers",
    "input tokens",
    "output tokens",
    "late child answers",
)
HELPER = re.compile(r"a(compact|prompt_suggestion)-")


@dataclass
class Item:
    """One counted thing. Two items are the same thing if they share a mark: an id, or a file and line."""

    measure: str
    session: str
    agent: str
    marks: list
    amount: int = 1


class Census:
    def __init__(self, folder):
        logs, self.too_old = load(folder)
        self.items = []
        self._owners, self._joined = {}, {}
        read = [(log, Conversation(log.records, is_child=log.is_child)) for log in logs]
        self._parents = {}
        for log, conversation in read:
            for child in conversation.errands:
                self._parents.setdefault(child, []).append((log.session, conversation))
        for log, conversation in read:
            if log.is_child:
                self._child_with_file(log, conversation)
            elif conversation.replies or conversation.messages:
                self._add("sessions", log.session, log.agent, [log.session])
                self._work(log.session, log.agent, conversation)
        self._children_without_file(read)

    def group(self, session):
        """Sessions that share records are compared as one, since either may be said to own them."""
        while session in self._joined:
            session = self._joined[session]
        return session

    def _join(self, one, other):
        first, second = sorted((self.group(one), self.group(other)))
        if first != second:
            self._joined[second] = first

    def _is_new(self, key, session):
        if key in self._owners:
            self._join(session, self._owners[key])
            return False
        self._owners[key] = session
        return True

    def _add(self, *item):
        self.items.append(Item(*item))

    def _tokens(self, session, agent, tokens):
        self._add("input tokens", session, agent, [agent], tokens[0])
        self._add("output tokens", session, agent, [agent], tokens[1])

    def _work(self, session, agent, conversation):
        """Counts what no earlier log had. Returns the new answers, which it counts only for a main agent."""
        for message in conversation.messages:
            if self._is_new(("message", message.key), session):
                self._add("human messages", session, agent, message.places)
        answers = []
        for reply in conversation.replies.values():
            if self._is_new(("reply", reply.id), session):
                self._tokens(session, agent, reply.tokens)
            # Models behind some gateways reuse the ids of calls.
            for call, (_, place) in reply.calls.items():
                if self._is_new(("call", reply.id, call), session):
                    self._add("tool calls", session, agent, [place, call])
            if reply.is_answer and self._is_new(("answer", reply.id), session):
                answers.append(reply)
        if agent == session:
            for reply in answers:
                self._add("top-level answers", session, agent, reply.places[::-1])
        return answers

    def _parent(self, child):
        """The session, the conversation and the errands. Of several copies, the one that got furthest."""
        copies = [
            (session, parent, parent.errands[child]) for session, parent in self._parents.get(child, [])
        ]

        def progress(copy):
            _, parent, errands = copy
            return sum(parent.delivery(errand) is not None for errand in errands), len(parent.replies)

        return max(copies, key=progress, default=(None, None, []))

    def _child_with_file(self, log, conversation):
        session, parent, errands = self._parent(log.agent if log.agent in self._parents else log.folder)
        # Early warm-ups have no prompt in their file, and are known by having no spawn.
        is_helper = HELPER.match(log.agent) or (conversation.brief in ("Warmup", None) and not errands)
        own = [reply for reply in conversation.replies.values() if ("reply", reply.id) not in self._owners]
        if is_helper and not any(reply.calls for reply in own):
            return
        self._join(log.session, session or log.session)
        if self._is_new(("child", log.agent), log.session):
            self._add("children", log.session, log.agent, [log.agent])
        for number, reply in enumerate(self._work(log.session, log.agent, conversation)):
            late = bool(errands) and parent.is_late(errands[min(number, len(errands) - 1)])
            self._child_answer(log.session, log.agent, reply.places[-1], late)

    def _children_without_file(self, read):
        files = [log for log, _ in read if log.is_child]
        known = {log.agent for log in files} | {log.folder for log in files}
        for child in self._parents:
            if child in known:
                continue
            session, parent, errands = self._parent(child)
            self._add("children", session, child, [child, errands[0].place])
            for _, copy in self._parents[child]:
                self._work(session, child, Conversation(copy.progress[child], is_child=True))
            for errand in errands:
                self._tokens(session, child, errand.tokens)
                if errand.answer_place:
                    self._child_answer(session, child, errand.answer_place, parent.is_late(errand))

        briefs = {(log.session, conversation.brief) for log, conversation in read if log.is_child}
        named = {log.meta.get("toolUseId") for log in files}
        named |= {errand.call for _, each in read for errands in each.errands.values() for errand in errands}
        for log, conversation in read:
            for brief, errand in conversation.interrupted:
                is_known = errand.call in named or (log.session, brief) in briefs
                if not is_known and self._is_new(("child", errand.call), log.session):
                    self._add("children", log.session, errand.call, [errand.place, errand.call])

    def _child_answer(self, session, child, place, late):
        self._add("children's answers", session, child, [child, place])
        if late:
            self._add("late child answers", session, child, [child, place])
