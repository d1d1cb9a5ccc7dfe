"""Joins a child to the call that made it."""

from dataclasses import dataclass
from pathlib import Path

from ledger.events import Authority, Context, TaskDescribed, TaskSpawned
from ledger.sources.claude_code.exchanges import Request
from ledger.sources.claude_code.layout import meta_file
from ledger.sources.claude_code.task import Place, Task
from ledger.sources.claude_code.transcript import Transcript
from ledger.sources.reader import Reading
from ledger.sources.records import Record, Unreadable, as_name, read_json


@dataclass(frozen=True)
class Spawn:
    """What the child's meta file says and, where that is silent or missing, the parent's call."""

    parent: Task
    call: str
    request: Request | None
    """None while the parent's file lags behind the child's."""
    meta: Record

    @property
    def role(self) -> str | None:
        return as_name(self.meta.get("agentType") or self._arguments.get("subagent_type"))

    @property
    def name(self) -> str | None:
        return as_name(self.meta.get("name") or self._arguments.get("name")) or self.role

    @property
    def _arguments(self) -> Record:
        return self.request.arguments if self.request else {}

    def events(self, agent: str, child: Task) -> Reading:
        """None has a fingerprint, because the meta file is rewritten."""
        if not (request := self.request):
            return
        shape = self.meta.get("requestShape")
        description = request.arguments.get("description")
        context = self._context()
        yield TaskSpawned(
            **self.parent.header("task.spawned", agent, request.place),
            child=child.id,
            agent=self.name,
            call=self.parent.event("tool.called", self.call),
            background=shape == "background" if shape else request.in_background,
            context=context,
            purpose=description if isinstance(description, str) else None,
        )
        # A fork logs no requests of its own. It repeats its parent's, to share their cache.
        if context.choice == "inherited" and request.tools_offered:
            yield TaskDescribed(
                **child.header("task.described", "inherited tools", Place(request.place.path)),
                basis="inferred",
                effective=Authority(tools=request.tools_offered, basis="inferred"),
            )

    def _context(self) -> Context:
        """Only a fork is marked. The rest follows from how children run: in the parent's process."""
        is_fork = bool(self.meta.get("isFork")) or self.role == "fork"
        isolation = self._arguments.get("isolation")
        return Context(
            choice="inherited" if is_fork else "fresh",
            basis="observed" if is_fork else "inferred",
            conversation_copied=is_fork,
            files_shared=not (isolation or self.meta.get("worktreePath")),
            credentials_inherited=None if isolation == "remote" else True,
        )


def read_meta(transcript: Path) -> Record:
    """Empty if there is none, or while it is being rewritten. Raises `Unreadable` if it is damaged."""
    path = meta_file(transcript)
    if not path.is_file() or not path.stat().st_size:
        return {}
    meta = read_json(path)
    if not isinstance(meta, dict):
        raise Unreadable(path, 1, "not a JSON object")
    return meta


class SpawnCalls:
    """The spawn calls in the transcripts that have been read."""

    def __init__(self, session: str) -> None:
        self._session = session
        self._by_call: dict[str, Request] = {}
        self.by_agent: dict[str, tuple[Task, Request]] = {}

    def add(self, parent: Transcript) -> None:
        for request in parent.exchanges.requests.values():
            self._by_call[request.id] = request
            if request.agent and not request.addressee:
                self.by_agent.setdefault(request.agent, (parent.task, request))

    def spawn_of(self, agent: str, meta: Record) -> Spawn | None:
        if call := as_name(meta.get("toolUseId")):
            parent = Task(self._session, as_name(meta.get("parentAgentId")))
            return Spawn(parent, call, self._by_call.get(call), meta)
        if agent in self.by_agent:
            parent, request = self.by_agent[agent]
            return Spawn(parent, request.id, request, meta)
        return None
